; args: --passes=dse

declare void @keep(ptr)
declare void @may_throw() memory(none)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

; absent: store i32 1
define void @overwritten_on_both_arms(i1 %c, ptr %p) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %left, label %right
left:
  store i32 2, ptr %p
  ret void
right:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 16, i1 false)
  ret void
}

; unchanged
define void @overwritten_in_part(ptr %p) {
  store i32 1, ptr %p
  store i16 2, ptr %p
  ret void
}

; unchanged
define i32 @read_through_another(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %v = load i32, ptr %q
  store i32 2, ptr %p
  ret i32 %v
}

; unchanged
define void @seen_by_a_handler(ptr %p) {
  store i32 1, ptr %p
  call void @may_throw()
  store i32 2, ptr %p
  ret void
}

; The store in the loop is to another element on each trip.
; unchanged
define void @next_element(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 1, ptr %at
  %more = icmp ult i64 %i, %n
  br i1 %more, label %latch, label %exit
latch:
  store i32 2, ptr %at
  %next = add i64 %i, 1
  br label %loop
exit:
  ret void
}

; check: store i32 1
; absent: store i32 2
define void @before_the_end() {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @keep(ptr %slot)
  store i32 2, ptr %slot
  ret void
}

; count: 1
define void @never_read(i64 %i) {
  %slot = alloca [8 x i8]
  call void @llvm.lifetime.start.p0(i64 8, ptr %slot)
  %at = getelementptr i8, ptr %slot, i64 %i
  store i8 1, ptr %at
  call void @llvm.lifetime.end.p0(i64 8, ptr %slot)
  ret void
}

; count: 1
define void @stored_back(ptr %p) {
  %v = load i64, ptr %p
  store i64 %v, ptr %p
  ret void
}

; unchanged
define void @restored(ptr %p, ptr %q) {
  %v = load i64, ptr %p
  store i64 0, ptr %q
  store i64 %v, ptr %p
  ret void
}

; absent: store
define void @zero_again(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 16, i1 false)
  %at = getelementptr i8, ptr %p, i64 8
  store ptr null, ptr %at
  ret void
}

; unchanged
define void @zero_over_undef(ptr %p) {
  store <4 x i8> <i8 1, i8 2, i8 0, i8 undef>, ptr %p
  %at = getelementptr i8, ptr %p, i64 2
  store i16 0, ptr %at
  ret void
}

; unchanged
define void @volatile(ptr %p) {
  store volatile i32 1, ptr %p
  store i32 2, ptr %p
  ret void
}
