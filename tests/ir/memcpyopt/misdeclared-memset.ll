; A declaration that is never called may have any type, and is no `memset` then.
declare void @llvm.memset.p0.i64(ptr, i1, i64, i1)

; unchanged
define void @zeros(ptr %p) {
  store i64 0, ptr %p, align 8
  %next = getelementptr i8, ptr %p, i64 8
  store i64 0, ptr %next, align 8
  ret void
}
