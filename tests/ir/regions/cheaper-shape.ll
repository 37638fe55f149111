; args: --no-default-rules --rules tests/rules/choices.rules

; A rule that pays at once needs no region.
; check: sext i1 %c to i32
define i32 @masked(i1 %c, i32 %a, i32 %b) {
  %bit = zext i1 %c to i32
  %product = mul i32 %bit, %a
  %sum = add i32 %product, %b
  ret i32 %sum
}
