; args: --passes=repeat(saturate)

; check: fadd nnan float %x, %z
define float @times_one(float %x, float %z) {
  %result = call nnan float @llvm.fmuladd.f32(float 1.0, float %x, float %z)
  ret float %result
}

; check: @llvm.fma.f32(float %x, float %y, float %z)
; count: 2
define float @two_negations(float %x, float %y, float %z) {
  %a = fneg float %x
  %b = fneg float %y
  %result = call float @llvm.fma.f32(float %a, float %b, float %z)
  ret float %result
}

; A product of -0.0 becomes 0.0.
; unchanged
define float @plus_zero(float %x, float %y) {
  %result = call float @llvm.fma.f32(float %x, float %y, float 0.0)
  ret float %result
}

; Only one of the two is bound to fuse.
; unchanged
define float @the_two_kinds_differ(float %x, float %y, float %z) {
  %either = call float @llvm.fmuladd.f32(float %x, float %y, float %z)
  %fused = call float @llvm.fma.f32(float %x, float %y, float %z)
  %result = fsub float %either, %fused
  ret float %result
}

; check: ret double 3.0
define double @root_of_a_constant() {
  %result = call double @llvm.sqrt.f64(double 9.0)
  ret double %result
}

; check: fcmp ult double %x, 0.0
; count: 2
define i1 @has_no_root(double %x) {
  %root = call double @llvm.sqrt.f64(double %x)
  %result = fcmp uno double %root, 0.0
  ret i1 %result
}
