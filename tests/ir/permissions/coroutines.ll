declare token @llvm.coro.id.retcon.once(i32, i32, ptr, ptr, ptr, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare i1 @llvm.coro.suspend.retcon.i1(...)
declare ptr @llvm.threadlocal.address.p0(ptr)
declare void @continuation(ptr, i1)
declare ptr @allocate(i32)
declare void @deallocate(ptr)
declare void @use(ptr, i32)
declare void @pause()
@own = thread_local global i32 0

; No attribute marks this one.
; unchanged
define ptr @caller_runs_in_between(ptr %buffer, ptr noalias %p) {
  %id = call token @llvm.coro.id.retcon.once(i32 8, i32 8, ptr %buffer, ptr @continuation, ptr @allocate, ptr @deallocate)
  %frame = call ptr @llvm.coro.begin(token %id, ptr null)
  store i32 1, ptr %p
  %before = call ptr @llvm.threadlocal.address.p0(ptr @own)
  %unwinds = call i1 (...) @llvm.coro.suspend.retcon.i1()
  %after = call ptr @llvm.threadlocal.address.p0(ptr @own)
  %v = load i32, ptr %p
  call void @use(ptr %before, i32 %v)
  call void @use(ptr %after, i32 %v)
  unreachable
}

; unchanged
define i32 @may_have_been_freed(ptr align 4 dereferenceable(4) %p, i1 %c) presplitcoroutine {
entry:
  call void @pause()
  br i1 %c, label %arm, label %join
arm:
  %v = load i32, ptr %p
  br label %join
join:
  %r = phi i32 [ %v, %arm ], [ 0, %entry ]
  ret i32 %r
}

; unchanged
define internal i32 @as_llvm_14_marks_it(i32 %unused) "coroutine.presplit"="0" {
  ret i32 3
}

; unchanged
define i32 @body_says_nothing() {
  %r = call i32 @as_llvm_14_marks_it(i32 1)
  ret i32 %r
}
