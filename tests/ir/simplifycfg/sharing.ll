; args: --passes=simplifycfg

declare void @a()
declare void @b()
declare void @work(i32)
declare void @barrier() convergent
declare void @fail(i32) noreturn

; check: load i32, ptr %p, align 2
; check: add i32 %v, 1
; check: br i1 %c
; absent: nsw
; absent: nuw
define void @hoists_and_keeps_common_promises(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %v = load i32, ptr %p, align 4
  %s = add nsw i32 %v, 1
  call void @work(i32 %s)
  br label %out
no:
  %w = load i32, ptr %p, align 2
  %t = add nuw i32 %w, 1
  store i32 %t, ptr %q
  br label %out
out:
  ret void
}

; unchanged
define void @load_stays_below_write(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %v = load i32, ptr %p
  call void @work(i32 %v)
  br label %out
no:
  call void @a()
  %w = load i32, ptr %p
  store i32 %w, ptr %q
  br label %out
out:
  ret void
}

; check: select i1 %c, i32 %x, i32 9
; count: 3
define void @sinks_stores(i1 %c, ptr %p, i32 %x) {
entry:
  br i1 %c, label %yes, label %no
yes:
  store i32 %x, ptr %p
  br label %out
no:
  store i32 9, ptr %p
  br label %out
out:
  ret void
}

; count: 11
define void @sinks_from_some(i32 %k, ptr %p, ptr %q) {
entry:
  switch i32 %k, label %out [ i32 0, label %left
                              i32 5, label %right ]
left:
  call void @a()
  %v = load i32, ptr %p
  %s = add i32 %v, 1
  store i32 %s, ptr %q
  call void @work(i32 0)
  br label %out
right:
  call void @b()
  %w = load i32, ptr %p
  %t = add i32 %w, 1
  store i32 %t, ptr %q
  call void @work(i32 0)
  br label %out
out:
  ret void
}

; The call may not return, so it cannot sink below a division that may trap.
; unchanged
define i32 @call_stays_above_division(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %yes, label %no
yes:
  call void @work(i32 1)
  %q = udiv i32 %x, %y
  br label %out
no:
  call void @a()
  call void @work(i32 1)
  br label %out
out:
  %r = phi i32 [ %q, %yes ], [ 0, %no ]
  ret i32 %r
}

; unchanged
define void @convergent_calls_stay_apart(i1 %c) convergent {
entry:
  br i1 %c, label %yes, label %no
yes:
  call void @barrier()
  br label %out
no:
  call void @barrier()
  br label %out
out:
  ret void
}

; count: 8
define void @twin_tails(ptr %p) {
entry:
  %first = load volatile i1, ptr %p
  br i1 %first, label %bad, label %next
bad:
  call void @fail(i32 1)
  unreachable
next:
  call void @a()
  %second = load volatile i1, ptr %p
  br i1 %second, label %worse, label %out
worse:
  call void @fail(i32 1)
  unreachable
out:
  ret void
}

; unchanged
define void @guard_and_latch_stay_apart(ptr %p) {
entry:
  call void @a()
  %go = load volatile i1, ptr %p
  br i1 %go, label %loop, label %out
loop:
  call void @a()
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %out
out:
  ret void
}
