; args: --passes=adce

declare void @work()

; absent: br i1
; absent: udiv
define i32 @dead_diamond(i32 %x, i32 %y) {
entry:
  %zero = icmp eq i32 %y, 0
  br i1 %zero, label %out, label %divide
divide:
  %q = udiv i32 %x, %y
  br label %out
out:
  %unused = phi i32 [ %q, %divide ], [ 0, %entry ]
  ret i32 %x
}

; unchanged
define i32 @phi_needs_branch(i1 %c) {
entry:
  br i1 %c, label %arm, label %out
arm:
  br label %out
out:
  %r = phi i32 [ 1, %arm ], [ 0, %entry ]
  ret i32 %r
}

; unchanged
define void @may_run_for_ever(ptr %list) {
entry:
  br label %loop
loop:
  %node = phi ptr [ %list, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %node
  %end = icmp eq ptr %next, null
  br i1 %end, label %out, label %loop
out:
  ret void
}

; absent: load
define void @must_progress(ptr %list) mustprogress {
entry:
  br label %loop
loop:
  %node = phi ptr [ %list, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %node
  %end = icmp eq ptr %next, null
  br i1 %end, label %out, label %loop
out:
  ret void
}

; absent: load
define void @loop_must_progress(ptr %list) {
entry:
  br label %loop
loop:
  %node = phi ptr [ %list, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %node
  %end = icmp eq ptr %next, null
  br i1 %end, label %out, label %loop, !llvm.loop !0
out:
  ret void
}

; absent: phi
define void @counted(i8 %n) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %done = icmp eq i8 %i, %n
  br i1 %done, label %out, label %body
body:
  %next = add i8 %i, 1
  br label %head
out:
  ret void
}

; An even step passes an odd bound by.
; unchanged
define void @may_miss_its_bound(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 2
  %done = icmp eq i8 %next, %n
  br i1 %done, label %out, label %loop
out:
  ret void
}

; unchanged
define void @chooses_to_spin(i1 %c) {
entry:
  br i1 %c, label %spin, label %out
spin:
  br label %spin
out:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
