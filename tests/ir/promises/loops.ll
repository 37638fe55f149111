; A loop must make progress only if each of its back edges says so.

; check: br i1
; absent: !llvm.loop
define void @arm_that_becomes_a_select(i8 %start, i8 %goal) {
entry:
  br label %head
head:
  %x = phi i8 [ %start, %entry ], [ %half, %halve ], [ %x, %choose ]
  %arrived = icmp eq i8 %x, %goal
  br i1 %arrived, label %out, label %choose
choose:
  %large = icmp ugt i8 %x, 9
  br i1 %large, label %halve, label %head
halve:
  %half = lshr i8 %x, 1
  br label %head, !llvm.loop !0
out:
  ret void
}

; check: br i1
define void @cases_that_share_a_latch(i8 %start, i8 %goal) {
entry:
  br label %head
head:
  %x = phi i8 [ %start, %entry ], [ 1, %one ], [ 1, %two ], [ %x, %choose ]
  %arrived = icmp eq i8 %x, %goal
  br i1 %arrived, label %out, label %choose
choose:
  switch i8 %x, label %head [
    i8 5, label %one
    i8 6, label %two
  ]
one:
  br label %head, !llvm.loop !2
two:
  br label %head, !llvm.loop !2
out:
  ret void
}

; count: 1
define void @every_edge_promises(i8 %start, i8 %goal) {
entry:
  br label %head
head:
  %x = phi i8 [ %start, %entry ], [ %half, %halve ], [ %x, %choose ]
  %arrived = icmp eq i8 %x, %goal
  br i1 %arrived, label %out, label %choose
choose:
  %large = icmp ugt i8 %x, 9
  br i1 %large, label %halve, label %head, !llvm.loop !3
halve:
  %half = lshr i8 %x, 1
  br label %head, !llvm.loop !3
out:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
!2 = distinct !{!2, !1}
!3 = distinct !{!3, !1}
