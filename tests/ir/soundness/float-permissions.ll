; The smallest double is zero to this function, so the comparison holds either way.
; absent: ret i1 %pick
define i1 @flushed_arm(i1 %pick) "denormal-fp-math"="positive-zero,positive-zero" {
  %tiny = select i1 %pick, double 0.0, double 0x0000000000000001
  %is_zero = fcmp oeq double %tiny, 0.0
  ret i1 %is_zero
}

; check: ret i1 %pick
; unverified: the validator does not tell the formats' modes apart
define i1 @other_format(i1 %pick) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %tiny = select i1 %pick, double 0.0, double 0x0000000000000001
  %is_zero = fcmp oeq double %tiny, 0.0
  ret i1 %is_zero
}

; unchanged
define float @sign_flip(float %x) noimplicitfloat {
  %bits = bitcast float %x to i32
  %flipped = xor i32 %bits, -2147483648
  %result = bitcast i32 %flipped to float
  ret float %result
}

; unchanged
define float @integer_load(ptr %p) noimplicitfloat {
  %bits = load i32, ptr %p
  %result = bitcast i32 %bits to float
  ret float %result
}

; The rounding mode is not known.
; unchanged
define double @strict_sum() strictfp {
  %third = fdiv double 1.0, 3.0
  ret double %third
}
