; args: --passes=loop-weights
target triple = "x86_64-unknown-linux-gnu"

@last = global i32 0

declare void @use(i32)
declare void @complain() cold

; check: label %done, !prof !{!"branch_weights", i32 1994, i32 997}
; check: label %done, !prof !{!"branch_weights", i32 2991, i32 997}
define void @guarded_and_calling(i32 %n, i1 %stop) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %body, label %done
body:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  call void @use(i32 %i)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %body, label %done
done:
  ret void
}

; check: label %latch, !prof !{!"branch_weights", i32 997, i32 6979}
; check: label %done, !prof !{!"branch_weights", i32 6979, i32 997}
define void @two_exits_share_the_end(i32 %n, i1 %stop) {
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  call void @use(i32 %i)
  br i1 %stop, label %done, label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %body, label %done
done:
  ret void
}

; unchanged
define void @only_computes(i32 %n, i1 %stop) {
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  store i32 %i, ptr @last
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %body, label %done
done:
  ret void
}

; unchanged
define void @only_calls_in_need(i32 %n, i1 %stop) {
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %stop, label %fault, label %latch
fault:
  call void @complain()
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %body, label %done
done:
  ret void
}

; unchanged
define void @has_a_profile(i32 %n, i1 %stop) {
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  call void @use(i32 %i)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %body, label %done, !prof !0
done:
  ret void
}

; unchanged
define void @only_size_counts(i32 %n, i1 %stop) minsize {
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  call void @use(i32 %i)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %body, label %done
done:
  ret void
}

!0 = !{!"branch_weights", i32 1000, i32 1}
