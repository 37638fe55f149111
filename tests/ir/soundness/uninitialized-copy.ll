; args: --passes=mem2reg

; The copy makes the last four bytes undef. Without it, poison could stay there.
; check: memcpy
define void @gap(ptr %out, i32 %x) {
  %slot = alloca [2 x i32]
  store i32 %x, ptr %slot
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %slot, i64 8, i1 false)
  ret void
}
