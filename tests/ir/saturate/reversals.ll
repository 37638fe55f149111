; args: --passes=repeat(saturate)

; check: @llvm.bswap.i32(i32 %x)
; count: 2
define i32 @four_bytes(i32 %x) {
  %a = shl i32 %x, 24
  %b.low = and i32 %x, 65280
  %b = shl i32 %b.low, 8
  %c.high = lshr i32 %x, 8
  %c = and i32 %c.high, 65280
  %d = lshr i32 %x, 24
  %ab = or i32 %a, %b
  %abc = or i32 %ab, %c
  %all = or i32 %abc, %d
  ret i32 %all
}

; check: @llvm.bitreverse.i8(i8 %x)
; count: 2
define i8 @eight_bits(i8 %x) {
  %1 = call i8 @llvm.fshl.i8(i8 %x, i8 %x, i8 4)
  %2 = and i8 %1, 51
  %3 = shl i8 %2, 2
  %4 = lshr i8 %1, 2
  %5 = and i8 %4, 51
  %6 = or i8 %3, %5
  %7 = and i8 %6, 85
  %8 = shl i8 %7, 1
  %9 = lshr i8 %6, 1
  %10 = and i8 %9, 85
  %11 = or i8 %8, %10
  ret i8 %11
}

; One byte comes from another value.
; absent: bswap
define i32 @two_sources(i32 %x, i32 %y) {
  %a = shl i32 %x, 24
  %b.low = and i32 %y, 65280
  %b = shl i32 %b.low, 8
  %d = lshr i32 %x, 24
  %ab = or i32 %a, %b
  %all = or i32 %ab, %d
  ret i32 %all
}

; check: bswap
; count: 2
define i32 @swap_by_sums(i32 noundef %x) {
  %a = shl i32 %x, 24
  %second = and i32 %x, 65280
  %b = shl i32 %second, 8
  %high = add i32 %a, %b
  %third = and i32 %x, 16711680
  %c = lshr i32 %third, 8
  %most = add i32 %high, %c
  %d = lshr i32 %x, 24
  %all = add i32 %most, %d
  ret i32 %all
}
