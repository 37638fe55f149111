; args: --passes=argpromotion
define internal i32 @f(ptr %p, i1 %c) {
  %a = load i32, ptr %p, !range !0
  %b = load i32, ptr %p
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}

; One load in the caller serves both in the callee.
; check: load i32
; absent: !range
define i32 @g(ptr %p, i1 %c) {
  %r = call i32 @f(ptr %p, i1 %c)
  ret i32 %r
}

!0 = !{i32 0, i32 10}
