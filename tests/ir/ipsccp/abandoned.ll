declare void @use()

; check: unreachable
define internal void @was_called() {
  call void @use()
  ret void
}

; Someone may be looking at it, since the input had no call either.
; unchanged
define internal void @never_called() {
  call void @use()
  ret void
}

define void @caller(i32 %x) {
entry:
  %never = icmp ult i32 %x, 0
  br i1 %never, label %dead, label %done
dead:
  call void @was_called()
  br label %done
done:
  ret void
}
