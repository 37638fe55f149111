; args: --passes=repeat(saturate)

declare void @keep(i32)
declare i1 @more(i32)

; check: ret i32 %c
define i32 @cancelled(i32 %a, i32 %b, i32 %c) {
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  %not.a = xor i32 %a, -1
  %bc.less = add i32 %abc, %not.a
  %c.less = sub i32 %bc.less, %b
  %back = add i32 %c.less, 1
  ret i32 %back
}

; check: mul <2 x i16> %x
; count: 2
define <2 x i16> @like_terms(<2 x i16> %x) {
  %four = shl <2 x i16> %x, <i16 2, i16 2>
  %five = add <2 x i16> %four, %x
  %six = mul <2 x i16> %x, <i16 6, i16 6>
  %eleven = add <2 x i16> %five, %six
  ret <2 x i16> %eleven
}

; count: 4
define i32 @common_factor(i32 %k, i32 %a, i32 %b, i32 %c) {
  %ka = mul i32 %k, %a
  %kb = mul i32 %b, %k
  %part = add i32 %ka, %c
  %sum = sub i32 %part, %kb
  ret i32 %sum
}

; count: 4
define i32 @eighth_power(i32 %x) {
  %p2 = mul i32 %x, %x
  %p3 = mul i32 %p2, %x
  %p4 = mul i32 %p3, %x
  %p5 = mul i32 %p4, %x
  %p6 = mul i32 %p5, %x
  %p7 = mul i32 %p6, %x
  %p8 = mul i32 %p7, %x
  ret i32 %p8
}

; check: and i32 %x, 6
; count: 3
define i32 @masks(i32 %x, i32 %y) {
  %low = and i32 %x, 3
  %mixed = xor i32 %low, %y
  %odd = and i32 %x, 5
  %all = xor i32 %mixed, %odd
  ret i32 %all
}

; count: 3
define i32 @repeated_minimum(i32 %a, i32 %b, i32 %c) {
  %ab = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  %bc = call i32 @llvm.umin.i32(i32 %b, i32 %c)
  %least = call i32 @llvm.umin.i32(i32 %ab, i32 %bc)
  ret i32 %least
}

; check: %ac
; check: %ac
; count: 4
define i32 @partial_product(i32 %a, i32 %b, i32 %c) {
  %ac = mul i32 %a, %c
  call void @keep(i32 %ac)
  %ab = mul i32 %a, %b
  %abc = mul i32 %ab, %c
  ret i32 %abc
}

; check: xor i32 %salt, %pepper
; check: loop:
define void @invariant_part(i32 %salt, i32 %pepper) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %salted = xor i32 %i, %salt
  %spiced = xor i32 %salted, %pepper
  %again = call i1 @more(i32 %spiced)
  %next = add i32 %i, 1
  br i1 %again, label %loop, label %done
done:
  ret void
}

; check: add nsw i32 %x, 12
define i32 @flag_that_still_holds(i32 %x) {
  %a = add nsw i32 %x, 5
  %b = add nsw i32 %a, 7
  ret i32 %b
}

; check: add i8 %x, -56
define i8 @flag_that_does_not(i8 %x) {
  %a = add nsw i8 %x, 100
  %b = add nsw i8 %a, 100
  ret i8 %b
}

; check: icmp eq i32
; count: 2
define i1 @both_sides(i32 %base, i32 %a, i32 %b) {
  %left = add i32 %base, %a
  %right = add i32 %b, %base
  %same = icmp eq i32 %left, %right
  ret i1 %same
}

declare i32 @llvm.umin.i32(i32, i32)

; The difference loses its flag to be reused, so nothing may rest on that flag.
; check: sub i32 %x, %y
; check: add i32 %gap, 1
define i32 @flag_of_a_weakened_part(i32 %x, i32 %y) {
  %gap = sub nsw i32 %x, %y
  call void @keep(i32 %gap)
  %next = add nsw i32 %x, 1
  %wider = sub nsw i32 %next, %y
  ret i32 %wider
}

; Collecting the two uses of %a gains nothing, and would lose the shared sum.
; absent: shl
; count: 4
define i32 @like_terms_left_apart(i32 noundef %a, i32 %b) {
  %ab = add i32 %a, %b
  %aba = add i32 %a, %ab
  call void @keep(i32 %aba)
  %ba = add i32 %b, %a
  ret i32 %ba
}

; An `or` with a constant is no factor of a product under `and`, nor the reverse.
; absent: -14
define i8 @masked_twice(i8 noundef %a, i8 noundef %x) {
  %set = or i8 %x, 13
  %wide = and i8 %set, %a
  %narrow = and i8 %x, %a
  %only = xor i8 %wide, %narrow
  ret i8 %only
}

; check: and i8 %x, 13
define i8 @two_unions(i8 noundef %a, i8 noundef %x) {
  %few = and i8 %x, 13
  %small = or i8 %few, %a
  %large = or i8 %x, %a
  %both = and i8 %small, %large
  ret i8 %both
}
