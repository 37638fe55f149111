; A range whose ends differ in type says nothing.
; unchanged
define i1 @f(ptr %p) {
  %x = load i32, ptr %p, !range !0
  %small = icmp ult i32 %x, 5
  ret i1 %small
}

!0 = !{i32 0, i1 true}
