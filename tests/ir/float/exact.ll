; Folds that keep every bit, or that nnan, ninf and nsz allow.
; args: --passes=saturate

define float @times_one(float %x, float %y) {
  ; check: ret float %x
  %r = fmul float %x, 1.0
  ret float %r
}

define float @plus_zero_keeps_the_sign(float %x, float %y) {
  ; unchanged
  %r = fadd float %x, 0.0
  ret float %r
}

define float @plus_zero_nsz(float %x, float %y) {
  ; check: ret float %x
  %r = fadd nsz float %x, 0.0
  ret float %r
}

define float @minus_self_may_be_nan(float %x, float %y) {
  ; unchanged
  %r = fsub float %x, %x
  ret float %r
}

define float @minus_self_nnan(float %x, float %y) {
  ; check: ret float 0.0
  %r = fsub nnan float %x, %x
  ret float %r
}

define float @negations_cancel(float %x, float %y) {
  ; check: fdiv ninf float %x, %y
  ; count: 2
  %a = fneg float %x
  %b = fneg float %y
  %r = fdiv ninf float %a, %b
  ret float %r
}

define float @by_a_power_of_two(float %x, float %y) {
  ; check: fmul float %x, 1.25
  %r = fdiv float %x, 8.0
  ret float %r
}

define float @by_three(float %x, float %y) {
  ; unchanged
  %r = fdiv float %x, 3.0
  ret float %r
}

define float @rounds_once(float %x, float %y) {
  ; check: fadd float
  ; count: 2
  %a = fpext float %x to double
  %b = fadd double %a, 1.5
  %r = fptrunc double %b to float
  ret float %r
}

define float @constant_needs_the_wide_type(float %x, float %y) {
  ; unchanged
  %a = fpext float %x to double
  %b = fadd double %a, 0.1
  %r = fptrunc double %b to float
  ret float %r
}

define i32 @integer_survives(i16 %i) {
  ; check: sext i16 %i to i32
  %a = sitofp i16 %i to float
  %r = fptosi float %a to i32
  ret i32 %r
}

define i32 @integer_is_rounded(i32 %i) {
  ; unchanged
  %a = sitofp i32 %i to float
  %r = fptosi float %a to i32
  ret i32 %r
}

define float @whole_already(float %x, float %y) {
  ; absent: llvm.trunc
  ; count: 2
  %a = call float @llvm.floor.f32(float %x)
  %r = call float @llvm.trunc.f32(float %a)
  ret float %r
}

define float @narrow_rounding(float %x, float %y) {
  ; check: @llvm.trunc.f32(float %x)
  ; count: 2
  %a = fpext float %x to double
  %b = call double @llvm.trunc.f64(double %a)
  %r = fptrunc double %b to float
  ret float %r
}

define float @least_of_constants(float %x, float %y) {
  ; check: ret float -0.0
  %r = call float @llvm.minimum.f32(float 0.0, float -0.0)
  ret float %r
}
