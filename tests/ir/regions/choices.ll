; args: --no-default-rules --rules tests/rules/choices.rules --cost size

; Both results must see the same sign of zero.
; check: fneg half %difference
define half @shared_sign(half noundef %a, ptr %out) {
  %difference = fsub nsz half %a, 1.0
  store half %difference, ptr %out
  %negated = fneg half %difference
  ret half %negated
}

; On overflow the stored value is arbitrary, and the result must agree with it.
; check: sub i4 %frozen, %a
define i4 @shared_freeze_of_product(i4 noundef %a, ptr %out) {
  %double = mul nsw i4 %a, 2
  %frozen = freeze i4 %double
  store i4 %frozen, ptr %out
  %rest = sub i4 %frozen, %a
  ret i4 %rest
}

; check: sub i4 %frozen, %a
define i4 @shared_freeze_of_shift(i4 noundef %a, ptr %out) {
  %double = shl nsw i4 %a, 1
  %frozen = freeze i4 %double
  store i4 %frozen, ptr %out
  %rest = sub i4 %frozen, %a
  ret i4 %rest
}

; check: ret i4 %a
define i4 @private_freeze(i4 noundef %a) {
  %double = shl nsw i4 %a, 1
  %frozen = freeze i4 %double
  %rest = sub i4 %frozen, %a
  ret i4 %rest
}
