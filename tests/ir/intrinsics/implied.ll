; The table says what an intrinsic does, and one without a row may do anything.
declare i32 @llvm.nvvm.vote.ballot(i1)
declare i64 @llvm.readcyclecounter() nounwind willreturn memory(none)
declare range(i32 0, 2) i32 @llvm.smul.fix.i32(i32, i32, i32)
declare float @llvm.sqrt.f32(float)
declare i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8>)
declare void @llvm.memset.element.unordered.atomic.p0.i32(ptr, i8, i32, i32)
declare void @a()
declare void @b()

; unchanged
define i32 @not_merged(i1 %c, i1 %vote) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = call i32 @llvm.nvvm.vote.ballot(i1 %vote)
  br label %join
right:
  %r = call i32 @llvm.nvvm.vote.ballot(i1 %vote)
  br label %join
join:
  %v = phi i32 [ %l, %left ], [ %r, %right ]
  ret i32 %v
}

; unchanged
define void @not_copied(i1 %c) {
entry:
  br i1 %c, label %before, label %join
before:
  call void @a()
  br label %join
join:
  %v = call i32 @llvm.nvvm.vote.ballot(i1 true)
  br i1 %c, label %after, label %out
after:
  call void @b()
  br label %out
out:
  ret void
}

; unchanged
define i64 @declared_pure() {
  %first = call i64 @llvm.readcyclecounter()
  %second = call i64 @llvm.readcyclecounter()
  %passed = sub i64 %second, %first
  ret i64 %passed
}

; unchanged
define i1 @declared_range(i32 %x) {
  %square = call i32 @llvm.smul.fix.i32(i32 %x, i32 %x, i32 3)
  %is_seven = icmp eq i32 %square, 7
  ret i1 %is_seven
}

; check: i32 3)
; check: i32 4)
define i32 @immediates_stay(i1 %c, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = call i32 @llvm.smul.fix.i32(i32 %x, i32 %x, i32 3)
  br label %join
right:
  %r = call i32 @llvm.smul.fix.i32(i32 %x, i32 %x, i32 4)
  br label %join
join:
  %v = phi i32 [ %l, %left ], [ %r, %right ]
  ret i32 %v
}

; count: 1
; unverified: the validator does not model these intrinsics, so they may be convergent
define void @bare_arithmetic_goes(float %x, <16 x i8> %lanes) {
  %root = call float @llvm.sqrt.f32(float %x)
  %signs = call i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8> %lanes)
  ret void
}

; check: align 8 %p
; check: align 4 %p
define void @alignment_of_elements(ptr %p, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @llvm.memset.element.unordered.atomic.p0.i32(ptr align 8 %p, i8 0, i32 32, i32 4)
  ret void
right:
  call void @llvm.memset.element.unordered.atomic.p0.i32(ptr align 4 %p, i8 0, i32 32, i32 4)
  ret void
}
