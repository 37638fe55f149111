; args: --passes=jump-threading

declare i1 @ask()
declare void @work(i32)

; Threading %latch past %head takes away the edge to which %known was found to lead.
; check: ret i32
define i32 @edge_moved_in_the_same_round(i32 %x) {
entry:
  br label %head
head:
  %done = phi i1 [ false, %entry ], [ %stop, %latch ], [ false, %again ]
  %last = phi i32 [ 0, %entry ], [ %x, %latch ], [ 1, %again ]
  br i1 %done, label %exit, label %body
body:
  call void @work(i32 %last)
  %c = call i1 @ask()
  br i1 %c, label %known, label %unknown
known:
  call void @work(i32 2)
  br label %latch
unknown:
  %d = call i1 @ask()
  br label %latch
latch:
  %stop = phi i1 [ true, %known ], [ %d, %unknown ]
  br i1 %stop, label %head, label %again
again:
  call void @work(i32 3)
  br label %head
exit:
  ret i32 0
}
