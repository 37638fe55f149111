; args: --passes=ipsccp

declare void @show(i8)

; check: @ping(i8 %n)
; absent: %sum
define internal void @ping(i8 %n, i8 %total, i8 %extra) {
  %sum = add i8 %total, %extra
  %fewer = add i8 %n, -1
  %done = icmp eq i8 %n, 0
  br i1 %done, label %end, label %more
more:
  call void @pong(i8 %sum, i8 %fewer)
  br label %end
end:
  ret void
}

; check: @pong(i8 %n)
define internal void @pong(i8 %total, i8 %n) {
  call void @show(i8 %n)
  call void @ping(i8 %n, i8 %total, i8 %n)
  ret void
}

; The two change places, so each is shown in turn.
; unchanged
define internal void @swap(i8 %a, i8 %b) {
  call void @show(i8 %a)
  %done = icmp eq i8 %a, 0
  br i1 %done, label %end, label %more
more:
  %half = lshr i8 %a, 4
  call void @swap(i8 %b, i8 %half)
  br label %end
end:
  ret void
}

; check: call void @ping(i8 %x)
define void @start(i8 %x, i8 %y) {
  call void @ping(i8 %x, i8 %y, i8 %x)
  call void @swap(i8 %x, i8 %y)
  ret void
}
