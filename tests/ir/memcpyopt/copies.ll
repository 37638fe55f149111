; args: --passes=memcpyopt,dse
target datalayout = "e-i64:64-n8:16:32:64"

@primes = constant [4 x i32] [i32 2, i32 3, i32 5, i32 7], align 4

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

; check: (ptr %to, ptr %from, i64 24
; count: 2
define void @through_a_slot(ptr noalias %to, ptr %from) {
  %slot = alloca [24 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %from, i64 24, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 24, i1 false)
  ret void
}

; unchanged
define void @ends_may_overlap(ptr %to, ptr %from) {
  %slot = alloca [24 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %from, i64 24, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 24, i1 false)
  ret void
}

; unchanged
define void @swap(ptr noalias %a, ptr noalias %b) {
  %slot = alloca [24 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %a, i64 24, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %b, i64 24, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %slot, i64 24, i1 false)
  ret void
}

; check: @llvm.memset.p0.i64(ptr %to, i8 1, i64 16
; count: 2
define void @copy_of_a_fill(ptr %to) {
  %slot = alloca [24 x i8]
  call void @llvm.memset.p0.i64(ptr %slot, i8 1, i64 24, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 16, i1 false)
  ret void
}

; check: store i32 16843009, ptr %to
; count: 2
define void @small_fill(ptr %to) {
  call void @llvm.memset.p0.i64(ptr %to, i8 1, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr @primes, i64 0, i1 false)
  ret void
}

; check: getelementptr inbounds i32, ptr @primes, i64 %i
; count: 3
define i32 @copy_of_a_constant(i64 %i) {
  %slot = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @primes, i64 16, i1 false)
  %at = getelementptr inbounds i32, ptr %slot, i64 %i
  %v = load i32, ptr %at
  ret i32 %v
}

; check: @llvm.memset.p0.i64(ptr align 8 %p, i8 0, i64 20
; count: 2
define void @zeros(ptr %p) {
  %third = getelementptr i8, ptr %p, i64 16
  store i32 0, ptr %third, align 8
  store ptr null, ptr %p, align 8
  %second = getelementptr i8, ptr %p, i64 8
  store double 0.0, ptr %second, align 8
  ret void
}

; check: store i16 513, ptr %p, align 1
; count: 2
define void @bytes(ptr %p) {
  store i8 1, ptr %p
  %next = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %next
  ret void
}

; unchanged
define i8 @read_between(ptr %p, ptr %q) {
  store i8 1, ptr %p
  %v = load i8, ptr %q
  %next = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %next
  ret i8 %v
}
