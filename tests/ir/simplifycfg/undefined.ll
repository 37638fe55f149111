; args: --passes=simplifycfg

declare void @work(i32)
declare void @quiet() nounwind
declare void @stop() noreturn
declare void @llvm.assume(i1)
declare i32 @personality(...)

; count: 2
define void @after_noreturn() {
  call void @stop()
  call void @work(i32 1)
  ret void
}

; check: icmp ule i32 %x, 9
; check: @llvm.assume
; absent: store
define i32 @doomed_arm(i32 %x, ptr %p) {
entry:
  %bad = icmp ugt i32 %x, 9
  br i1 %bad, label %never, label %out
never:
  store i32 0, ptr %p
  unreachable
out:
  ret i32 %x
}

; unchanged
define void @call_may_leave_first(i1 %c) {
entry:
  br i1 %c, label %last, label %out
last:
  call void @work(i32 1)
  unreachable
out:
  ret void
}

; check: load i32, ptr %p
; absent: phi
define i32 @null_on_edge(i1 %c, ptr %p) {
entry:
  br i1 %c, label %some, label %read
some:
  call void @work(i32 1)
  br label %read
read:
  %q = phi ptr [ %p, %some ], [ null, %entry ]
  %v = load i32, ptr %q
  ret i32 %v
}

; unchanged
define void @null_may_be_valid() null_pointer_is_valid {
  store i32 1, ptr null
  ret void
}

; absent: invoke
; count: 2
define void @cannot_throw() personality ptr @personality {
entry:
  invoke void @quiet() to label %out unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  call void @work(i32 1)
  br label %out
out:
  ret void
}

; absent: invoke
; count: 2
define void @empty_cleanup() personality ptr @personality {
entry:
  invoke void @work(i32 1) to label %out unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  %object = extractvalue { ptr, i32 } %e, 0
  %kind = extractvalue { ptr, i32 } %e, 1
  %half = insertvalue { ptr, i32 } poison, ptr %object, 0
  %whole = insertvalue { ptr, i32 } %half, i32 %kind, 1
  resume { ptr, i32 } %whole
out:
  ret void
}

; unchanged
define void @catching_pad_stays() personality ptr @personality {
entry:
  invoke void @work(i32 1) to label %out unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  resume { ptr, i32 } %e
out:
  ret void
}

@labels = global [2 x ptr] [ptr blockaddress(@addressed_dead_ends, %left), ptr blockaddress(@addressed_dead_ends, %right)]

; Joining these exits would only be undone again.
; unchanged
define void @addressed_dead_ends(ptr %to) {
entry:
  indirectbr ptr %to, [label %left, label %right]
left:
  unreachable
right:
  unreachable
}
