; args: --passes=join-latches
target triple = "x86_64-unknown-linux-gnu"

declare i1 @wants(i32)

; check: %i = phi i32 [ 0, %entry ], [ %next, %head.join ]
; check: head.join:
; check: br label %head, !llvm.loop !0
define i32 @one_value_rests(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %skip ], [ %next, %take ]
  %sum = phi i32 [ 0, %entry ], [ %sum, %skip ], [ %more, %take ]
  %next = add i32 %i, 1
  %is_last = icmp sge i32 %i, %n
  br i1 %is_last, label %done, label %test
test:
  %is_wanted = call i1 @wants(i32 %i)
  br i1 %is_wanted, label %take, label %skip
skip:
  br label %head, !llvm.loop !0
take:
  %more = add i32 %sum, %i
  br label %head, !llvm.loop !0
done:
  ret i32 %sum
}

; check: head.join:
; absent: !llvm.loop
define i32 @one_edge_may_go_on_for_ever(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %skip ], [ %next, %take ]
  %sum = phi i32 [ 0, %entry ], [ %sum, %skip ], [ %more, %take ]
  %next = add i32 %i, 1
  %is_last = icmp sge i32 %i, %n
  br i1 %is_last, label %done, label %test
test:
  %is_wanted = call i1 @wants(i32 %i)
  br i1 %is_wanted, label %take, label %skip
skip:
  br label %head
take:
  %more = add i32 %sum, %i
  br label %head, !llvm.loop !2
done:
  ret i32 %sum
}

; unchanged
define i32 @every_value_moves(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %skip ], [ %next, %take ]
  %sum = phi i32 [ 0, %entry ], [ 0, %skip ], [ %more, %take ]
  %next = add i32 %i, 1
  %is_last = icmp sge i32 %i, %n
  br i1 %is_last, label %done, label %test
test:
  %is_wanted = call i1 @wants(i32 %i)
  br i1 %is_wanted, label %take, label %skip
skip:
  br label %head
take:
  %more = add i32 %sum, %i
  br label %head
done:
  ret i32 %sum
}

; unchanged
define i32 @an_edge_is_indirect(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %skip ], [ %next, %take ]
  %sum = phi i32 [ 0, %entry ], [ %sum, %skip ], [ %more, %take ]
  %next = add i32 %i, 1
  %is_last = icmp sge i32 %i, %n
  br i1 %is_last, label %done, label %test
test:
  %is_wanted = call i1 @wants(i32 %i)
  br i1 %is_wanted, label %take, label %skip
skip:
  indirectbr ptr blockaddress(@an_edge_is_indirect, %head), [label %head]
take:
  %more = add i32 %sum, %i
  br label %head
done:
  ret i32 %sum
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
!2 = distinct !{!2, !1}
