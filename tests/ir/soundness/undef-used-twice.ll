; A value that may be `undef` is used at most once by a new term, unless its uses need not agree.

declare float @llvm.fabs.f32(float)

; absent: fmul float %x, %x
define float @square_of_magnitude(float %x) {
  %magnitude = call float @llvm.fabs.f32(float %x)
  %square = fmul float %magnitude, %magnitude
  ret float %square
}

; check: fmul float %x, %x
define float @square_of_defined_magnitude(float noundef %x) {
  %magnitude = call float @llvm.fabs.f32(float %x)
  %square = fmul float %magnitude, %magnitude
  ret float %square
}

; Each half of the rotation comes from one use, as before.
; check: @llvm.fshl.i8(i8 %x, i8 %x, i8 3)
define i8 @rotation(i8 %x) {
  %high = shl i8 %x, 3
  %low = lshr i8 %x, 5
  %both = or i8 %high, %low
  ret i8 %both
}

; What a value is made of does not matter to a rule that does not look inside it.
; check: ret i8 %square
define i8 @unopened(i8 %x, i8 %y) {
  %square = mul i8 %x, %x
  %more = add i8 %square, %y
  %same = sub i8 %more, %y
  ret i8 %same
}

; The amount is used once where it was used twice, but the value is still used twice.
; check: freeze i16 %x
; check: @llvm.fshl.i16
; count: 3
define i16 @frozen_rotation(i16 %x, i16 %n) {
  %high = shl i16 %x, %n
  %rest = sub i16 16, %n
  %low = lshr i16 %x, %rest
  %both = or i16 %high, %low
  ret i16 %both
}
