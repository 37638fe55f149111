; A shuffle that keeps lanes in place, of operations with constants.
; args: --passes=saturate

define <2 x i8> @with_the_operand(<2 x i8> %v) {
  ; check: udiv <2 x i8> %v, <i8 1, i8 5>
  ; count: 2
  %a = udiv <2 x i8> %v, <i8 3, i8 5>
  %r = shufflevector <2 x i8> %v, <2 x i8> %a, <2 x i32> <i32 0, i32 3>
  ret <2 x i8> %r
}

define <2 x float> @a_copied_lane_has_one_nan(<2 x float> %v, <2 x float> %w) {
  ; check: fdiv <2 x float> <float 1.000000e+00, float 2.000000e+00>, %v
  %a = fdiv <2 x float> <float 1.0, float 2.0>, %v
  %b = fdiv <2 x float> <float 3.0, float 4.0>, %w
  %r = shufflevector <2 x float> %a, <2 x float> %b, <2 x i32> <i32 0, i32 0>
  ret <2 x float> %r
}

define <2 x float> @a_nan_keeps_its_bits(<2 x float> %v) {
  ; unchanged
  %a = fadd <2 x float> %v, <float 1.0, float 2.0>
  %r = shufflevector <2 x float> %v, <2 x float> %a, <2 x i32> <i32 0, i32 3>
  ret <2 x float> %r
}
