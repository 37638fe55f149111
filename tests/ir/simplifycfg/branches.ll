; args: --passes=simplifycfg

declare void @work(i32)
declare void @other()

; The loop dies with the branch, before its phi could fold into the `add`.
; count: 1
define i32 @constant_cuts_off_loop(i32 %x, i1 %again) {
entry:
  br i1 true, label %out, label %loop
loop:
  %i = phi i32 [ %x, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  br i1 %again, label %loop, label %out
out:
  %r = phi i32 [ 7, %entry ], [ %next, %loop ]
  ret i32 %r
}

; check: br i1 %c, label %no, label %yes, !prof !{!"branch_weights", i32 3, i32 5}
; absent: xor
define void @negated(i1 %c) {
entry:
  %not = xor i1 %c, true
  br i1 %not, label %yes, label %no, !prof !0
yes:
  call void @other()
  br label %no
no:
  ret void
}

; check: icmp uge i32 %x, 4
; check: select i1 %c, i1 true
; check: label %no, label %yes
; absent: xor
define void @de_morgan(i1 %c, i32 %x) {
entry:
  %not = xor i1 %c, true
  %small = icmp ult i32 %x, 4
  %all = select i1 %not, i1 %small, i1 false
  br i1 %all, label %yes, label %no
yes:
  call void @other()
  br label %no
no:
  ret void
}

; absent: @work
define void @repeated(i1 %c) {
entry:
  br i1 %c, label %first, label %out
first:
  call void @other()
  br i1 %c, label %out, label %never
never:
  call void @work(i32 1)
  br label %out
out:
  ret void
}

; check: ret i1 %c
define i1 @phi_repeats_condition(i1 %c) {
entry:
  br i1 %c, label %yes, label %out
yes:
  call void @other()
  br label %out
out:
  %r = phi i1 [ true, %yes ], [ false, %entry ]
  ret i1 %r
}

; The second comparison may be poison where the first fails, so `and` would be wrong.
; check: select i1 %c, i1 %big, i1 false
; count: 7
define void @common_target(i1 %c, i32 %x) {
entry:
  br i1 %c, label %second, label %out
second:
  %sum = add nsw i32 %x, 9
  %big = icmp sgt i32 %sum, 70
  br i1 %big, label %both, label %out
both:
  call void @other()
  br label %out
out:
  ret void
}

; unchanged
define i32 @common_target_with_other_values(i1 %c, i1 %d) {
entry:
  br i1 %c, label %second, label %out
second:
  br i1 %d, label %both, label %out
both:
  call void @other()
  br label %out
out:
  %r = phi i32 [ 1, %entry ], [ 2, %second ], [ 3, %both ]
  ret i32 %r
}

; check: br i1 %more, label %loop, label %out, !llvm.loop !1
define void @latch_hands_on_its_metadata(ptr %p) {
entry:
  br label %loop
loop:
  %more = load volatile i1, ptr %p
  br i1 %more, label %latch, label %out
latch:
  br label %loop, !llvm.loop !1
out:
  ret void
}

; unchanged
define void @spins() {
entry:
  br label %loop
loop:
  br label %loop
}

@address = global ptr blockaddress(@known_address, %right)

; absent: indirectbr
; absent: @work
define void @known_address() {
entry:
  indirectbr ptr blockaddress(@known_address, %right), [label %left, label %right]
left:
  call void @work(i32 1)
  ret void
right:
  ret void
}

!0 = !{!"branch_weights", i32 5, i32 3}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.mustprogress"}
