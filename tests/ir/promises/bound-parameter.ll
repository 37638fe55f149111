; args: --passes=ipsccp
@cell = global i32 0

; The store no longer goes through the parameter, which has to stay.
; check: @fill(ptr %p, ...)
; check: store i32 1, ptr @cell
; unverified: the interpreter does not enter a variadic function
define internal void @fill(ptr noalias writable dereferenceable(4) initializes((0, 4)) %p, ...) {
  store i32 1, ptr %p
  ret void
}

; check: @fill(ptr @cell)
define void @caller() {
  call void (ptr, ...) @fill(ptr initializes((0, 4)) @cell)
  ret void
}
