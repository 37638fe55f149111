; args: --passes=simplifycfg
target triple = "x86_64-unknown-linux-gnu"

declare i1 @more()

; `join-latches` would only make the latch again.
; unchanged
define i32 @counts_some_trips() {
entry:
  br label %head
head:
  %count = phi i32 [ 0, %entry ], [ %next, %latch ]
  %again = call i1 @more()
  br i1 %again, label %latch, label %counted
counted:
  %raised = add i32 %count, 1
  %go = call i1 @more()
  br i1 %go, label %latch, label %done
latch:
  %next = phi i32 [ %count, %head ], [ %raised, %counted ]
  br label %head
done:
  ret i32 %raised
}
