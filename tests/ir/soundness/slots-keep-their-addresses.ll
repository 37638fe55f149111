@k = constant [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 16
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
define i32 @same(ptr %a, ptr %b) noinline {
  %c = icmp eq ptr %a, %b
  %r = zext i1 %c to i32
  ret i32 %r
}

; The callee compares the slots, so they may not both become the constant.
; check: @same(ptr %x, ptr %y)
define i32 @main() {
  %x = alloca [4 x i32], align 16
  %y = alloca [4 x i32], align 16
  call void @llvm.memcpy.p0.p0.i64(ptr %x, ptr @k, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %y, ptr @k, i64 16, i1 false)
  %r = call i32 @same(ptr %x, ptr %y)
  ret i32 %r
}
