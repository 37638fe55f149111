; Spelled-out operations, and tests that see through what they test.
; args: --passes=saturate

define i1 @two_widths(i16 %x, i32 %y) {
  ; check: zext i16 %x to i32
  ; count: 3
  %a = zext i16 %x to i64
  %b = sext i32 %y to i64
  %r = icmp sgt i64 %a, %b
  ret i1 %r
}

define i1 @zeros_against_a_narrower_sign(i32 %x, i16 %y) {
  ; check: zext i32 %x to i64
  %a = zext i32 %x to i64
  %b = sext i16 %y to i64
  %r = icmp sgt i64 %a, %b
  ret i1 %r
}

define i64 @round_up(i64 %n) {
  ; check: add i64 %n, 4095
  ; count: 3
  %rest = and i64 %n, 4095
  %whole = icmp eq i64 %rest, 0
  %next = add i64 %n, 4096
  %page = and i64 %next, -4096
  %r = select i1 %whole, i64 %n, i64 %page
  ret i64 %r
}

define i32 @flag_moves_over(i32 %from, i32 %to) {
  ; absent: select
  %bit = and i32 %from, 64
  %clear = icmp eq i32 %bit, 0
  %set = or i32 %to, 2
  %r = select i1 %clear, i32 %to, i32 %set
  ret i32 %r
}

define i32 @two_flags_do_not(i32 %from, i32 %to) {
  ; check: select
  %bit = and i32 %from, 96
  %clear = icmp eq i32 %bit, 0
  %set = or i32 %to, 2
  %r = select i1 %clear, i32 %to, i32 %set
  ret i32 %r
}

define i32 @twelve_signed_bits(i32 %x) {
  ; check: ashr
  ; count: 3
  %field = and i32 %x, 4095
  %flipped = xor i32 %field, 2048
  %r = add i32 %flipped, -2048
  ret i32 %r
}

define i64 @index_difference(i32 %base, i32 %step) {
  ; check: sext i32 %step
  ; count: 2
  %end = add nsw i32 %base, %step
  %a = sext i32 %end to i64
  %b = sext i32 %base to i64
  %r = sub i64 %a, %b
  ret i64 %r
}

define i1 @carry_tested_twice(i32 noundef %x, i32 noundef %y) {
  ; count: 3
  %sum = add i32 %x, %y
  %a = icmp ult i32 %sum, %x
  %b = icmp ugt i32 %y, %sum
  %r = or i1 %a, %b
  ret i1 %r
}

define i1 @nan_by_its_bits(double %x) {
  ; check: fcmp uno double %x
  ; count: 2
  %bits = bitcast double %x to i64
  %exponent = and i64 %bits, 9218868437227405312
  %special = icmp eq i64 %exponent, 9218868437227405312
  %fraction = and i64 %bits, 4503599627370495
  %some = icmp ne i64 %fraction, 0
  %r = and i1 %special, %some
  ret i1 %r
}

define ptr @rest_of_the_way(ptr %p, i64 %done, i64 %all) {
  ; check: getelementptr i8, ptr %p, i64 %all
  ; count: 2
  %here = getelementptr i8, ptr %p, i64 %done
  %left = sub i64 %all, %done
  %r = getelementptr i8, ptr %here, i64 %left
  ret ptr %r
}
