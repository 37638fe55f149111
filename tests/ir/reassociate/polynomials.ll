; The normal form with no law beside it.
; args: --passes=repeat(saturate) --disable-rule=*regroup-* --disable-rule=distribute-* --disable-rule=*factor* --disable-rule=*apart* --disable-rule=smaller-term

declare void @keep(i32)

; check: mul i32
; check: , 6
; count: 5
define i32 @equal_scales(i32 %a, i32 %b, i32 %c, i32 %d) {
  %a6 = mul i32 %a, 6
  %b6 = mul i32 %b, -6
  %c6 = mul i32 %c, 6
  %ad = add i32 %a6, %d
  %abd = add i32 %ad, %b6
  %all = add i32 %abd, %c6
  ret i32 %all
}

; check: ret i32 %d
define i32 @like_products(i32 %a, i32 %b, i32 %c, i32 %d) {
  %ab = mul i32 %a, %b
  %abc = mul i32 %ab, %c
  %cb = mul i32 %c, %b
  %cba = mul i32 %cb, %a
  %more = add i32 %abc, %d
  %less = sub i32 %more, %cba
  ret i32 %less
}

; The uses of %x pair off, so it needs no freeze.
; count: 3
define i32 @signs_in_a_power(i32 %x, i32 %y) {
  %minus.x = sub i32 0, %x
  %minus.y = sub i32 0, %y
  %square = mul i32 %minus.x, %x
  %all = mul i32 %square, %minus.y
  ret i32 %all
}

; count: 4
define i8 @common_bound(i8 %k, i8 %a, i8 %b, i8 %c) {
  %ka = call i8 @llvm.umin.i8(i8 %k, i8 %a)
  %kb = call i8 @llvm.umin.i8(i8 %b, i8 %k)
  %part = call i8 @llvm.umax.i8(i8 %ka, i8 %c)
  %all = call i8 @llvm.umax.i8(i8 %part, i8 %kb)
  ret i8 %all
}

; check: ret i32 %c
define i32 @through_a_shared_sum(i32 %a, i32 %b, i32 %c) {
  %ac = add i32 %a, %c
  %abc = add i32 %ac, %b
  call void @keep(i32 %abc)
  %bc = sub i32 %abc, %a
  %back = sub i32 %bc, %b
  ret i32 %back
}

; check: add i32 %ac, %b
define i32 @sum_at_hand(i32 %a, i32 %b, i32 %c) {
  %ac = add i32 %a, %c
  call void @keep(i32 %ac)
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  ret i32 %abc
}

; absent: ptrtoint
; count: 4
define i64 @address_offsets(ptr %base, i32 %i) {
  %first = getelementptr i8, ptr %base, i64 4
  %last = getelementptr [3 x i32], ptr %base, i32 %i, i64 2
  %from = ptrtoint ptr %first to i64
  %to = ptrtoint ptr %last to i64
  %bytes = sub i64 %to, %from
  ret i64 %bytes
}

declare i8 @llvm.umin.i8(i8, i8)
declare i8 @llvm.umax.i8(i8, i8)
