; args: --passes=correlated-propagation

@first = global i32 0
@second = global i32 0
@shared = unnamed_addr constant i32 0

declare void @show(...)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)

; check: @show(i1 false, i1 true, i1 false)
define void @inside_different_objects(ptr dereferenceable(4) %reference) {
  %slot = alloca i32
  %a = icmp eq ptr %slot, @first
  %b = icmp ne ptr %reference, %slot
  %c = icmp eq ptr @first, @second
  call void (...) @show(i1 %a, i1 %b, i1 %c)
  ret void
}

; unchanged
define void @may_coincide(ptr dereferenceable(4) %reference) {
  %early = alloca i32
  %late = alloca i32
  call void @llvm.lifetime.start.p0(i64 4, ptr %early)
  call void @llvm.lifetime.end.p0(i64 4, ptr %early)
  call void @llvm.lifetime.start.p0(i64 4, ptr %late)
  %reused = icmp eq ptr %early, %late
  %end = getelementptr i32, ptr @first, i64 1
  %adjacent = icmp eq ptr %end, @second
  %merged = icmp eq ptr @shared, @first
  %passed = icmp eq ptr %reference, @first
  call void (...) @show(i1 %reused, i1 %adjacent, i1 %merged, i1 %passed)
  ret void
}
