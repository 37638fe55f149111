; args: --passes=simplifycfg

declare void @use()

; check: switch i8 %x
; check: i8 65
; check: i8 97
; check: i8 10
define void @either_case(i8 noundef %x) {
entry:
  %upper = and i8 %x, -33
  %is_a = icmp eq i8 %upper, 65
  br i1 %is_a, label %yes, label %next
next:
  %is_end = icmp eq i8 %x, 10
  br i1 %is_end, label %yes, label %no
yes:
  call void @use()
  ret void
no:
  ret void
}
