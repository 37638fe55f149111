declare i8 @llvm.umax.i8(i8, i8)

; The range is a promise about %x in one call, and about %y in the other.
; absent: range(
; count: 3
define i8 @exchanged_operands(i8 %x, i8 %y, ptr %out) {
  %first = call i8 @llvm.umax.i8(i8 range(i8 0, 4) %x, i8 %y)
  store i8 %first, ptr %out
  %second = call i8 @llvm.umax.i8(i8 range(i8 0, 4) %y, i8 %x)
  ret i8 %second
}
