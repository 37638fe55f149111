; args: --llvm 22 --passes=ipsccp,saturate,correlated-propagation

; check: range(i32 0, 8)
; absent: icmp
define internal i32 @small(i32 %x) {
  %fits = icmp ult i32 %x, 8
  %r = select i1 %fits, i32 %x, i32 -1
  ret i32 %r
}

; unchanged
define internal i1 @any(i32 %x) {
  %fits = icmp ult i32 %x, 8
  ret i1 %fits
}

define i32 @caller(i32 %x, ptr %out) {
  %low = and i32 %x, 7
  %a = call i32 @small(i32 %low)
  %b = call i32 @small(i32 3)
  %c = call i1 @any(i32 %low)
  %d = call i1 @any(i32 %x)
  %e = xor i1 %c, %d
  store i1 %e, ptr %out
  %r = or disjoint i32 %a, %b
  ret i32 %r
}
