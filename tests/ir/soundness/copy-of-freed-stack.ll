declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define void @scribble() noinline {
  %a = alloca [512 x i8]
  call void @llvm.memset.p0.i64(ptr %a, i8 7, i64 512, i1 true)
  ret void
}

; The array is gone by the time of the second copy.
; check: @llvm.stackrestore
; check: ptr %tmp
define void @f(ptr noalias %out, i64 %n, i64 %i) noinline {
  %tmp = alloca [32 x i8]
  %sp = call ptr @llvm.stacksave.p0()
  %vla = alloca i8, i64 %n
  %e = getelementptr i8, ptr %vla, i64 %i
  store i8 42, ptr %e
  call void @llvm.memcpy.p0.p0.i64(ptr %tmp, ptr %vla, i64 32, i1 false)
  call void @llvm.stackrestore.p0(ptr %sp)
  call void @scribble()
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %tmp, i64 32, i1 false)
  ret void
}

define i32 @main() {
  %o = alloca [32 x i8]
  call void @f(ptr %o, i64 256, i64 0)
  %v = load i8, ptr %o
  %r = zext i8 %v to i32
  ret i32 %r
}
