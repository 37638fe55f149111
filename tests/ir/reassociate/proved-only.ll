; What rule text does without the normal form.
; args: --proved-only --passes=repeat(saturate)

; check: sub i32 %a, %b
; count: 2
define i32 @opposite_terms(i32 %a, i32 %b, i32 %c) {
  %ac = add i32 %c, %a
  %bc = add i32 %b, %c
  %gap = sub i32 %ac, %bc
  ret i32 %gap
}

; check: , 9
; count: 3
define i32 @constants_apart(i32 %a, i32 %b) {
  %more = add i32 %a, 11
  %less = sub i32 %more, %b
  %all = add i32 %less, -2
  ret i32 %all
}

; check: shl i64 %n, 3
; check: , 56
; count: 3
define i64 @scaled_offset(i64 %n) {
  %count = add i64 %n, 1
  %bytes = shl i64 %count, 3
  %size = add i64 %bytes, 48
  ret i64 %size
}

; check: mul <2 x i16> %x, <i16 11, i16 19>
; count: 2
define <2 x i16> @like_terms(<2 x i16> %x) {
  %scaled = mul <2 x i16> %x, <i16 10, i16 18>
  %sum = add <2 x i16> %x, %scaled
  ret <2 x i16> %sum
}

; check: mul i32 %hash, 9
; count: 3
define i32 @like_terms_apart(i32 %hash, i32 %byte) {
  %eight = shl i32 %hash, 3
  %part = add i32 %eight, %byte
  %next = add i32 %hash, %part
  ret i32 %next
}

; check: , -21
; count: 3
define i32 @coefficients(i32 %a, i32 %b) {
  %three = mul i32 %a, 3
  %seven = mul i32 %b, 7
  %both = mul i32 %three, %seven
  %minus = sub i32 0, %both
  ret i32 %minus
}

; count: 4
define i32 @common_factor(i32 %k, i32 %a, i32 %b, i32 %c) {
  %ka = mul i32 %k, %a
  %kb = mul i32 %b, %k
  %part = add i32 %ka, %c
  %sum = sub i32 %part, %kb
  ret i32 %sum
}

; check: and i8
; check: , 6
; count: 3
define i8 @masks(i8 %x) {
  %low = or i8 %x, 3
  %odd = or i8 %x, 5
  %differ = xor i8 %low, %odd
  ret i8 %differ
}

; count: 3
define i32 @repeated_maximum(i32 %a, i32 %b, i32 %c) {
  %ab = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  %bc = call i32 @llvm.smax.i32(i32 %b, i32 %c)
  %most = call i32 @llvm.smax.i32(i32 %ab, i32 %bc)
  ret i32 %most
}

; check: ret i32 -1
define i32 @complement_at_a_distance(i32 %a, i32 %b, i32 %c) {
  %ab = or i32 %a, %b
  %abc = or i32 %ab, %c
  %not.a = xor i32 %a, -1
  %all = or i32 %abc, %not.a
  ret i32 %all
}

; check: icmp ne i32
; count: 2
define i1 @both_sides(i32 %end, i32 %a, i32 %b) {
  %left = sub i32 %end, %a
  %right = sub i32 %end, %b
  %differ = icmp ne i32 %left, %right
  ret i1 %differ
}

; unverified: `reassoc` allows another rounding
; check: 2.500000e+00
; count: 3
define float @real_constants(float %x, float %y) {
  %a = fadd fast float %x, 4.0
  %b = fadd fast float %y, 1.5
  %r = fsub fast float %a, %b
  ret float %r
}

; unchanged
define half @real_constants_out_of_range(half %x, half %y) {
  %a = fmul fast half %x, 1024.0
  %b = fmul fast half %y, 512.0
  %r = fmul fast half %a, %b
  ret half %r
}

; unverified: `reassoc` allows another rounding
; check: -3.000000e+00
; count: 3
define float @real_sign(float %x, float %y) {
  %a = fmul fast float %x, 3.0
  %b = fmul fast float %a, %y
  %r = fneg fast float %b
  ret float %r
}

; unverified: `reassoc` allows another rounding
; check: fmul fast float %x, 4.000000e+00
; count: 3
define float @real_like_terms(float %x, float %y) {
  %a = fmul fast float %x, 5.0
  %b = fadd fast float %a, %y
  %r = fsub fast float %b, %x
  ret float %r
}

declare i32 @llvm.smax.i32(i32, i32)

; check: add i32 %word, 256
; count: 3
define i32 @next_in_a_field(i32 %word) {
  %field = and i32 %word, 65280
  %next = add i32 %field, 256
  %wrapped = and i32 %next, 65280
  ret i32 %wrapped
}
