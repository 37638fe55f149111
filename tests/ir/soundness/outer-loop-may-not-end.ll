; Only the inner loop promises to end.
; check: br 
; absent: !llvm.loop
define void @f(i1 %x, i1 %c) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %x, label %exit, label %latch
latch:
  br i1 %c, label %inner, label %olatch, !llvm.loop !0
olatch:
  br label %outer
exit:
  ret void
}

define i32 @main() {
  call void @f(i1 false, i1 false)
  ret i32 3
}

!0 = distinct !{!0, !1}

!1 = !{!"llvm.loop.mustprogress"}
