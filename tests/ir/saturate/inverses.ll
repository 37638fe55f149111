; args: --passes=repeat(saturate) --no-default-rules --rules tests/rules/inverses.rules
; A rule and its inverse end at the cheaper form, and a tie keeps the input.

declare void @keep(i32)

; count: 3
define i32 @factored(i32 %a, i32 %b, i32 %c) {
  %ab = mul i32 %a, %b
  %ac = mul i32 %a, %c
  %sum = add i32 %ab, %ac
  ret i32 %sum
}

; check: add i32 %ab, %ac
; count: 6
define i32 @distributed(i32 noundef %a, i32 %b, i32 %c) {
  %ab = mul i32 %a, %b
  %ac = mul i32 %a, %c
  call void @keep(i32 %ab)
  call void @keep(i32 %ac)
  %bc = add i32 %b, %c
  %product = mul i32 %a, %bc
  ret i32 %product
}

; check: phi i8
; count: 5
define i32 @one_cast(i1 %c, i8 %a, i8 %b) {
entry:
  %wide.a = zext i8 %a to i32
  br i1 %c, label %other, label %join
other:
  %wide.b = zext i8 %b to i32
  br label %join
join:
  %wide = phi i32 [ %wide.a, %entry ], [ %wide.b, %other ]
  ret i32 %wide
}

; unchanged
define i32 @tie(i32 %x, i32 %y) {
  %a = xor i32 %x, -1
  %b = sub i32 -1, %y
  call void @keep(i32 %a)
  ret i32 %b
}
