; args: --no-default-rules --rules tests/rules/growing.rules

; check: mul i32 %x, %z
; count: 2
define i32 @spread_then_cancel(i32 %x, i32 %y, i32 %z) {
  %sum = add i32 %x, %y
  %all = mul i32 %sum, %z
  %part = mul i32 %y, %z
  %rest = sub i32 %all, %part
  ret i32 %rest
}

; check: add i32 %x, 12
; count: 2
define i32 @constants_meet(i32 %x) {
  %five = add i32 %x, 5
  %twelve = add i32 %five, 7
  ret i32 %twelve
}

; `unroll` never ends, and is kept in bounds.
; unchanged
define i32 @endless(i32 noundef %x) {
  %scaled = mul i32 %x, 1000000
  %square = mul i32 %scaled, %x
  ret i32 %square
}

; The first refinement gains nothing, and the second matches the flag that it gives.
; check: icmp sgt i32 %x, 0
; count: 2
define i1 @chained(i32 %x) {
  %double = shl nsw i32 %x, 1
  %grows = icmp sgt i32 %double, %x
  ret i1 %grows
}

; unchanged
define i1 @chained_without_flag(i32 %x) {
  %double = shl i32 %x, 1
  %grows = icmp sgt i32 %double, %x
  ret i1 %grows
}
