; args: --passes=repeat(saturate) --no-default-rules
; The rules do the work: without them only value numbering is left.

; unchanged
define float @cast_round_a_phi(i1 %c, float %a, float %b) {
entry:
  %a.bits = bitcast float %a to i32
  %b.bits = bitcast float %b to i32
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %bits = phi i32 [ %a.bits, %entry ], [ %b.bits, %other ]
  %value = bitcast i32 %bits to float
  ret float %value
}

; count: 3
define i32 @repeated(i32 %x) {
  %a = add i32 %x, 1
  %b = add i32 %x, 1
  %zero = sub i32 %a, %b
  ret i32 %zero
}
