; args: --passes=ipsccp

declare void @note(i32)

; check: @scaled(i32 %x)
; check: mul i32 %x, 3
define internal i32 @scaled(i32 %x, i32 %by) {
  %r = mul i32 %x, %by
  ret i32 %r
}

; unchanged
define internal i32 @succeeds(i32 %x) {
  call void @note(i32 %x)
  ret i32 0
}

; unchanged
define weak i32 @replaceable() {
  ret i32 1
}

; check: call i32 @scaled(i32 %x)
; check: call i32 @succeeds(i32 %b)
; check: add i32 0, %e
define i32 @caller(i32 %x) {
  %a = call i32 @scaled(i32 %x, i32 3)
  %b = call i32 @scaled(i32 %a, i32 3)
  %c = call i32 @succeeds(i32 %b)
  %d = call i32 @succeeds(i32 1)
  %e = call i32 @replaceable()
  %r = add i32 %c, %e
  ret i32 %r
}
