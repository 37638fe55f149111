; args: --passes=infer-flags --llvm 20

; check: add nuw nsw i32
; check: shl nuw nsw i32
; check: or disjoint i32
; check: lshr exact i32 %shifted
; check: icmp samesign ult
; check: trunc nuw nsw i32
; check: zext nneg i16
define i64 @from_known_bits(i8 %x, ptr %out) {
  %wide = zext i8 %x to i32
  %sum = add i32 %wide, 5
  %shifted = shl i32 %sum, 4
  %tagged = or i32 %shifted, 3
  %back = lshr i32 %shifted, 2
  %less = icmp ult i32 %back, %wide
  store i1 %less, ptr %out
  %narrow = trunc i32 %tagged to i16
  %result = zext i16 %narrow to i64
  ret i64 %result
}

; check: sub nuw i32 %len, %i
; check: add nuw i32 %i, 1
define i32 @from_a_comparison(i32 %i, i32 %len) {
  %inside = icmp ult i32 %i, %len
  br i1 %inside, label %yes, label %no
yes:
  %left = sub i32 %len, %i
  %next = add i32 %i, 1
  %mixed = xor i32 %left, %next
  ret i32 %mixed
no:
  ret i32 0
}

; unchanged
define i8 @the_test_comes_too_late(i8 %x) {
  %next = add i8 %x, 1
  %small = icmp ult i8 %x, 10
  %result = select i1 %small, i8 %next, i8 0
  ret i8 %result
}

; unchanged
define i8 @undef_differs_from_itself(i8 %x) {
  %low = and i8 %x, 15
  %high = sub i8 %x, %low
  ret i8 %high
}
