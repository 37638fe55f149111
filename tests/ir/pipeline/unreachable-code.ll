; Unreachable code goes before any pass sees it, whatever it refers to.

; check: ret i32 %x
; count: 1
define i32 @self_reference(i32 %x) {
entry:
  ret i32 %x

dead:
  %a = or i32 %b, 1
  %b = or i32 %a, %b
  br label %dead
}
