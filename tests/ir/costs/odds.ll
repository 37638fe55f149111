; args: --passes=simplifycfg
target triple = "x86_64-unknown-linux-gnu"

declare void @fail(i32) noreturn

; check: select
define i32 @even(i32 %x, i32 %y, i32 %z) {
entry:
  %c = icmp eq i32 %z, 0
  br i1 %c, label %arm, label %join
arm:
  %v = add i32 %x, %y
  br label %join
join:
  %r = phi i32 [ %v, %arm ], [ %x, %entry ]
  ret i32 %r
}

; absent: select
define i32 @lopsided(i32 %x, i32 %y, i32 %z) {
entry:
  %c = icmp eq i32 %z, 0
  br i1 %c, label %arm, label %join, !prof !0
arm:
  %v = add i32 %x, %y
  br label %join
join:
  %r = phi i32 [ %v, %arm ], [ %x, %entry ]
  ret i32 %r
}

; Weights that `loop-weights` has guessed are no profile.
; check: select
define i32 @guessed(i32 %x, i32 %y, i32 %z) {
entry:
  %c = icmp eq i32 %z, 0
  br i1 %c, label %arm, label %join, !prof !{!"branch_weights", i32 997, i32 4985000}
arm:
  %v = add i32 %x, %y
  br label %join
join:
  %r = phi i32 [ %v, %arm ], [ %x, %entry ]
  ret i32 %r
}

; absent: select
define i32 @slow_arm(i32 %x, i32 %y, i32 %z) {
entry:
  %c = icmp eq i32 %z, 0
  br i1 %c, label %arm, label %join
arm:
  %v = udiv i32 %y, 7
  br label %join
join:
  %r = phi i32 [ %v, %arm ], [ %x, %entry ]
  ret i32 %r
}

; Both comparisons would run, and their results would need registers.
; absent: select
define void @unrelated_conditions(i32 %x, i32 %y, ptr %p) {
entry:
  %a = icmp eq i32 %x, 1
  br i1 %a, label %second, label %done
second:
  %b = icmp ult i32 %y, 9
  br i1 %b, label %both, label %done
both:
  store i32 0, ptr %p
  br label %done
done:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 5000}
