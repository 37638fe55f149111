; args: --passes=infer-flags --llvm 14

; check: shl nuw nsw i32
; check: or i32
; check: zext i32
define i64 @only_flags_that_it_can_spell(i8 %x) {
  %wide = zext i8 %x to i32
  %shifted = shl i32 %wide, 4
  %tagged = or i32 %shifted, 3
  %result = zext i32 %tagged to i64
  ret i64 %result
}
