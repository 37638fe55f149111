; args: --passes=dse

declare void @use(ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; count: 2
define void @filled_twice(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 32, i1 false)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 false)
  ret void
}

; unchanged
define void @filled_otherwise(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 32, i1 false)
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 8, i1 false)
  ret void
}

; absent: memcpy
define void @copy_of_nothing() {
  %fresh = alloca [32 x i8]
  %to = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %fresh, i64 32, i1 false)
  call void @use(ptr %to)
  ret void
}
