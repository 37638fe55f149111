; Comparisons of floats, alone and joined.
; args: --passes=saturate

define i1 @same_operands(float %x, float %y) {
  ; check: fcmp ule
  ; count: 2
  %a = fcmp olt float %x, %y
  %b = fcmp ueq float %y, %x
  %r = select i1 %a, i1 true, i1 %b
  ret i1 %r
}

define i1 @opposite_orders(float %x, float %y) {
  ; check: fcmp one
  ; count: 2
  %a = fcmp olt float %x, %y
  %b = fcmp olt float %y, %x
  %r = or i1 %a, %b
  ret i1 %r
}

define i1 @self_may_be_nan(float %x, float %y) {
  ; absent: true
  %r = fcmp oeq float %x, %x
  ret i1 %r
}

define i1 @above_infinity(float %x, float %y) {
  ; check: ret i1 false
  %r = fcmp ogt float %x, 0x7FF0000000000000
  ret i1 %r
}

define i1 @magnitude_is_ordered(float %x, float %y) {
  ; check: fcmp ord float %x
  ; count: 2
  %a = call float @llvm.fabs.f32(float %x)
  %r = fcmp oge float %a, 0.0
  ret i1 %r
}

define i1 @near_zero(float %x, float %y) {
  ; check: @llvm.fabs.f32(float %x)
  ; check: fcmp olt
  ; count: 3
  %a = fcmp olt float %x, 2.0
  %b = fcmp ogt float %x, -2.0
  %r = and i1 %a, %b
  ret i1 %r
}

define i1 @lopsided(float %x, float %y) {
  ; count: 4
  %a = fcmp olt float %x, 2.0
  %b = fcmp ogt float %x, -1.0
  %r = and i1 %a, %b
  ret i1 %r
}

define i1 @implied(float %x, float %y) {
  ; check: fcmp olt float %x, 1.0
  ; count: 2
  %a = fcmp olt float %x, 2.0
  %b = fcmp olt float %x, 1.0
  %r = and i1 %a, %b
  ret i1 %r
}

define float @zeros_differ(float %x, float %y) {
  ; unchanged
  %a = fcmp oeq float %x, 0.0
  %r = select i1 %a, float 0.0, float %x
  ret float %r
}

define i1 @byte_is_small(i8 %i) {
  ; check: ret i1 true
  %a = uitofp i8 %i to float
  %r = fcmp olt float %a, 256.0
  ret i1 %r
}

define i1 @both_fast(float %x, float %y) {
  ; check: fcmp ole
  ; count: 2
  %a = fcmp fast olt float %x, %y
  %b = fcmp fast oeq float %y, %x
  %r = select i1 %a, i1 true, i1 %b
  ret i1 %r
}

define i1 @squares_are_not_negative(float %x, float %y) {
  ; check: ret i1 false
  %a = fmul float %x, %x
  %b = fmul float %y, %y
  %c = fadd float %a, %b
  %r = fcmp olt float %c, 0.0
  ret i1 %r
}

define i1 @squares_may_be_nan(float %x) {
  ; unchanged
  %a = fmul float %x, %x
  %r = fcmp oge float %a, 0.0
  ret i1 %r
}

define i1 @clamped(float %x) {
  ; check: ret i1 false
  %a = call float @llvm.minnum.f32(float %x, float 0.5)
  %r = fcmp ogt float %a, 1.0
  ret i1 %r
}
