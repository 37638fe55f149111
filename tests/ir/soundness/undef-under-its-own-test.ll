; The test and the arm may see different values of an `undef`, so the mask still matters.
; check: and i32 %n, 31
define i32 @small_or_flag(i32 %n) {
  %is.small = icmp ult i32 %n, 32
  %low = and i32 %n, 31
  %result = select i1 %is.small, i32 %low, i32 64
  ret i32 %result
}
