; Intrinsics that an argument decides.
; args: --passes=libcalls

define ptr @masked_twice(ptr %p, i64 %m) {
  ; unverified: the interpreter does not know the intrinsic
  ; count: 2
  %once = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 %m)
  %twice = call ptr @llvm.ptrmask.p0.i64(ptr %once, i64 %m)
  %r = call ptr @llvm.ptrmask.p0.i64(ptr %twice, i64 -1)
  ret ptr %r
}

define i16 @times_fixed_one(i16 %x) {
  ; unverified: the interpreter does not know the intrinsic
  ; check: ret i16 %x
  %r = call i16 @llvm.smul.fix.sat.i16(i16 256, i16 %x, i32 8)
  ret i16 %r
}

define i16 @the_sign_bit_is_no_one(i16 %x) {
  ; check: @llvm.smul.fix
  %r = call i16 @llvm.smul.fix.i16(i16 %x, i16 -32768, i32 15)
  ret i16 %r
}

define double @idle_scaling_and_power(double %x) {
  ; unverified: the interpreter does not know the intrinsic
  ; check: ret double %x
  %scaled = call double @llvm.ldexp.f64.i32(double %x, i32 0)
  %r = call double @llvm.pow.f64(double %scaled, double 1.0)
  ret double %r
}

define double @nearest(double %x) strictfp {
  ; unverified: the interpreter does not know the intrinsic
  ; check: ret double 3.75
  %r = call double @llvm.experimental.constrained.fmul.f64(double 1.5, double 2.5, metadata !"round.tonearest", metadata !"fpexcept.ignore") strictfp
  ret double %r
}

define double @rounding_matters(double %x) strictfp {
  ; check: constrained.fsub
  %r = call double @llvm.experimental.constrained.fsub.f64(double %x, double 0.0, metadata !"round.downward", metadata !"fpexcept.ignore") strictfp
  ret double %r
}

define double @exceptions_matter(double %x) strictfp {
  ; check: constrained.fdiv
  %r = call double @llvm.experimental.constrained.fdiv.f64(double 1.0, double 0.0, metadata !"round.tonearest", metadata !"fpexcept.strict") strictfp
  ret double %r
}
