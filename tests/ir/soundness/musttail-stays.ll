declare i32 @s(i32) speculatable nounwind willreturn memory(none)

; It could run anywhere, but must come just before its `ret`.
; check: br i1
; check: musttail call
; check: ret i32 %r
define i32 @f(i32 %x) {
  %c = icmp eq i32 %x, 0
  br i1 %c, label %a, label %b
a:
  %r = musttail call i32 @s(i32 %x)
  ret i32 %r
b:
  ret i32 7
}
