; `join-latches`, `simplifycfg` and `correlated-propagation` agree on which loops have one latch.
target triple = "x86_64-unknown-linux-gnu"

declare i32 @next(i32)

; The edge from %side closes a cycle too, but is no latch.
; check: head.join:
define void @beside_a_second_entry(i1 %late) {
entry:
  br i1 %late, label %side, label %head
head:
  %state = phi i32 [ 0, %entry ], [ %state, %head ], [ %seen, %body ], [ %fresh, %side ]
  %seen = call i32 @next(i32 %state)
  %is_idle = icmp eq i32 %seen, 0
  br i1 %is_idle, label %head, label %body
body:
  %rest = call i32 @next(i32 1)
  %is_done = icmp eq i32 %rest, 0
  br i1 %is_done, label %head, label %side
side:
  %fresh = call i32 @next(i32 2)
  br label %head
}

; absent: head.join
define void @rests_on_every_latch(i1 %late) {
entry:
  br i1 %late, label %side, label %head
side:
  %fresh = call i32 @next(i32 2)
  br label %head
head:
  %state = phi i32 [ 0, %entry ], [ %state, %head ], [ %state, %body ], [ %fresh, %side ]
  %seen = call i32 @next(i32 %state)
  %is_idle = icmp eq i32 %seen, 0
  br i1 %is_idle, label %head, label %body
body:
  %rest = call i32 @next(i32 1)
  %is_done = icmp eq i32 %rest, 0
  br i1 %is_done, label %head, label %out
out:
  ret void
}

; On one latch the state is known to be 3, and is still left as the phi.
; absent: head.join
define void @rests_on_a_known_value(i1 %late) {
entry:
  br i1 %late, label %side, label %head
side:
  %fresh = call noundef i32 @next(i32 2)
  br label %head
head:
  %state = phi i32 [ 0, %entry ], [ %state, %head ], [ %state, %body ], [ %fresh, %side ]
  %seen = call i32 @next(i32 %state)
  %is_idle = icmp eq i32 %seen, 0
  br i1 %is_idle, label %head, label %body
body:
  %rest = call i32 @next(i32 1)
  %is_waiting = icmp eq i32 %state, 3
  br i1 %is_waiting, label %head, label %out
out:
  ret void
}
