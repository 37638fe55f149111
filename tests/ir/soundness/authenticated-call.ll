; A call with a `ptrauth` bundle stays indirect when its callee becomes known.

declare void @target()

; check: bitcast ptr @target to ptr
; absent: call void @target
define void @through_a_slot() {
  %slot = alloca ptr
  store ptr @target, ptr %slot
  %callee = load ptr, ptr %slot
  call void %callee() [ "ptrauth"(i32 1, i64 42) ]
  ret void
}
