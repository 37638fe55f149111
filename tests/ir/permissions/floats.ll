; args: --passes=simplifycfg,jump-threading,mem2reg,memcpyopt,argpromotion
declare void @a()
declare void @b()
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; check: fcmp oeq float
define void @subnormal_on_an_edge(i1 %c, float %x) "denormal-fp-math-f32"="dynamic" {
entry:
  br i1 %c, label %tiny, label %test
tiny:
  call void @a()
  br label %test
test:
  %v = phi float [ 0x36B0000000000000, %tiny ], [ 1.0, %entry ]
  %is_zero = fcmp oeq float %v, 0.0
  br i1 %is_zero, label %zero, label %out
zero:
  call void @b()
  br label %out
out:
  ret void
}

; unchanged
define double @division_that_may_trap(i1 %c, double %x) strictfp {
entry:
  br i1 %c, label %arm, label %join
arm:
  %q = fdiv double 1.0, %x
  br label %join
join:
  %r = phi double [ %q, %arm ], [ 0.0, %entry ]
  ret double %r
}

; unchanged
define void @copy_stays_a_copy(ptr noalias %to, ptr noalias %from, <4 x i32> %v) noimplicitfloat {
  store <4 x i32> %v, ptr %from
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 16, i1 false)
  ret void
}

; unchanged
define internal i1 @is_positive(ptr %p) {
  %v = load double, ptr %p
  %r = fcmp ogt double %v, 0.0
  ret i1 %r
}

; unchanged
define i1 @caller_without_floats(ptr %p) noimplicitfloat {
  %r = call i1 @is_positive(ptr %p)
  ret i1 %r
}
