; args: --passes=loop-rotate
target triple = "x86_64-unknown-linux-gnu"

declare void @use(i32)
declare void @wait() convergent

; check: icmp slt i32 0, %n
; check: %i = phi i32 [ %next, %body ]
define void @tested_at_the_top(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  call void @use(i32 %i)
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}

; unchanged
define void @too_dear_for_size(i32 %n) minsize {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  call void @use(i32 %i)
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}

; unchanged
define void @header_may_not_be_copied(i32 %n) convergent {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  call void @wait()
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}
