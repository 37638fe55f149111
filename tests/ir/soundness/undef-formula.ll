; args: --passes=repeat(saturate)

; `(a | b) ^ (a | c)` has the same bits and uses `%a` as often, but is undef where `%b` and `%c` are zero.
; absent: xor i8 %ab, %ac
define i8 @undef_input(i8 %a, i8 %b, i8 %c) {
  %ab = or i8 %a, %b
  %ac = or i8 %a, %c
  %neither.b = xor i8 %ab, -1
  %neither.c = xor i8 %ac, -1
  %only.c = and i8 %c, %neither.b
  %only.b = and i8 %b, %neither.c
  %r = or i8 %only.b, %only.c
  ret i8 %r
}

; count: 4
define i8 @defined_input(i8 noundef %a, i8 %b, i8 %c) {
  %ab = or i8 %a, %b
  %ac = or i8 %a, %c
  %neither.b = xor i8 %ab, -1
  %neither.c = xor i8 %ac, -1
  %only.c = and i8 %c, %neither.b
  %only.b = and i8 %b, %neither.c
  %r = or i8 %only.b, %only.c
  ret i8 %r
}
