; args: -O3
; One root reuses a value on the condition that an operand of it loses a flag. The same move replaces that operand.

declare void @use(i8)

; absent: disjoint
; count: 5
define void @by_a_new_term(i8 %x, i8 %y) {
  %both = or disjoint i8 %x, %y
  %flipped = xor i8 127, %both
  %more = or i8 %x, %flipped
  %same = and i8 %more, %x
  %again = or i8 %same, %y
  %one = xor i8 127, %again
  call void @use(i8 %one)
  %plain = or i8 %x, %y
  %other = xor i8 127, %plain
  call void @use(i8 %other)
  ret void
}

; absent: nsw
; count: 7
define void @by_its_twin(i8 %x, i8 %y, i8 %z) {
  %first = add nsw i8 %x, %y
  call void @use(i8 %first)
  %both = add nsw i8 %x, %y
  %product = mul i8 %both, %z
  call void @use(i8 %product)
  %left = mul i8 %x, %z
  %right = mul i8 %y, %z
  %spread = add i8 %left, %right
  call void @use(i8 %spread)
  %plain = add i8 %x, %y
  %third = mul i8 %plain, %z
  call void @use(i8 %third)
  ret void
}
