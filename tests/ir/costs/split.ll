; args: --passes=split-branches
target triple = "x86_64-unknown-linux-gnu"

declare void @use()

; check: br i1 %a
; check: br i1 %b
; absent: freeze
define void @both(i32 noundef %x, i32 noundef %y) {
entry:
  %a = icmp eq i32 %x, 1
  %b = icmp ult i32 %y, 9
  %c = and i1 %a, %b
  br i1 %c, label %yes, label %no
yes:
  call void @use()
  ret void
no:
  ret void
}

; An `or` of `undef` and true is true, but a branch on `undef` is undefined.
; check: freeze i1 %a
define void @first_may_be_undef(i32 %x, i32 %y) {
entry:
  %a = icmp eq i32 %x, 1
  %b = icmp ult i32 %y, 9
  %c = or i1 %a, %b
  br i1 %c, label %yes, label %no
yes:
  call void @use()
  ret void
no:
  ret void
}

; unchanged
define void @unpredictable(i32 noundef %x, i32 noundef %y) {
entry:
  %a = icmp eq i32 %x, 1
  %b = icmp ult i32 %y, 9
  %c = and i1 %a, %b
  br i1 %c, label %yes, label %no, !unpredictable !0
yes:
  call void @use()
  ret void
no:
  ret void
}

!0 = !{}
