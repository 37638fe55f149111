declare void @llvm.memset.p0.i64(ptr, i1, i64, i1)

; unchanged
define void @zeros(ptr %p) {
  store i64 0, ptr %p, align 8
  %next = getelementptr i8, ptr %p, i64 8
  store i64 0, ptr %next, align 8
  ret void
}

declare ptr @llvm.memset.p0.i32(ptr, i8, i32, i1)
declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)

; unchanged
define void @copy_of_a_fill(ptr %to, ptr %from) {
  %result = call ptr @llvm.memset.p0.i32(ptr %from, i8 1, i32 16, i1 false)
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %from, i32 16, i1 false)
  ret void
}
