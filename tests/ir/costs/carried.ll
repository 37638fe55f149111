; args: --passes=saturate
target triple = "x86_64-unknown-linux-gnu"

declare void @use(i32)

; Outside a loop, a value that goes into a phi is no counter.
; check: icmp ne ptr %block, null
define i32 @status_is_no_counter(ptr %block) {
entry:
  %failed = icmp eq ptr %block, null
  %status = select i1 %failed, i32 7, i32 0
  %fine = icmp eq i32 %status, 0
  br i1 %fine, label %work, label %done
work:
  call void @use(i32 1)
  br label %done
done:
  %result = phi i32 [ %status, %entry ], [ 3, %work ]
  ret i32 %result
}
