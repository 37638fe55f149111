; Tests of a float's class, and canonical numbers.
; args: --passes=saturate

define i1 @under_a_sign(double %x) {
  ; check: @llvm.is.fpclass.f64(double %x, i32 640)
  ; count: 2
  %n = fneg double %x
  %r = call i1 @llvm.is.fpclass.f64(double %n, i32 20)
  ret i1 %r
}

define i1 @joined_with_a_comparison(double %x) {
  ; check: fcmp ole double %x, 0.0
  ; count: 2
  %below = call i1 @llvm.is.fpclass.f64(double %x, i32 28)
  %zero = fcmp oeq double %x, 0.0
  %r = or i1 %below, %zero
  ret i1 %r
}

define <2 x i1> @two_comparisons(<2 x double> %x) {
  ; check: @llvm.is.fpclass.v2f64(<2 x double> %x, i32 100)
  ; count: 2
  %zero = fcmp oeq <2 x double> %x, zeroinitializer
  %least = fcmp oeq <2 x double> %x, <double 0xFFF0000000000000, double 0xFFF0000000000000>
  %r = or <2 x i1> %zero, %least
  ret <2 x i1> %r
}

define i1 @negated(double %x) {
  ; check: @llvm.is.fpclass.f64(double %x, i32 1022)
  ; count: 2
  %signals = call i1 @llvm.is.fpclass.f64(double %x, i32 1)
  %r = xor i1 %signals, true
  ret i1 %r
}

define i1 @flushed_zeros_are_no_class(double %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  ; absent: fcmp
  %r = call i1 @llvm.is.fpclass.f64(double %x, i32 96)
  ret i1 %r
}

define i1 @excluded(double nofpclass(sub qnan) %x) {
  ; check: ret i1 false
  %r = call i1 @llvm.is.fpclass.f64(double %x, i32 130)
  ret i1 %r
}

define i1 @known_from_a_branch(double %x) {
  ; check: ret i1 true
  ; absent: fcmp une
  %size = call double @llvm.fabs.f64(double %x)
  %small = fcmp olt double %size, 8.0
  br i1 %small, label %inside, label %outside
inside:
  %r = fcmp une double %x, -9.0
  ret i1 %r
outside:
  ; check: fcmp ord
  %s = fcmp ord double %x, 0.0
  ret i1 %s
}

define double @canonical_number() {
  ; check: ret double 2.5
  %r = call double @llvm.canonicalize.f64(double 2.5)
  ret double %r
}

define double @may_signal(double %x) {
  ; check: @llvm.canonicalize
  %r = call double @llvm.canonicalize.f64(double %x)
  ret double %r
}

define double @may_be_flushed() "denormal-fp-math"="dynamic,dynamic" {
  ; check: @llvm.canonicalize
  %r = call double @llvm.canonicalize.f64(double 0x0000000000000010)
  ret double %r
}

define <4 x float> @one_value_in_many_lanes(float %x) {
  ; check: shufflevector
  ; count: 3
  %a = insertelement <4 x float> <float 1.0, float 1.0, float 1.0, float 1.0>, float %x, i64 3
  %b = insertelement <4 x float> %a, float %x, i64 1
  %r = insertelement <4 x float> %b, float %x, i64 2
  ret <4 x float> %r
}
