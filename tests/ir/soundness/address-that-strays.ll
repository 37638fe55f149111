; args: --passes=simplifycfg
; The address ends up in bounds, but is poison on the way.
; unchanged
define i32 @f(i1 %c, ptr dereferenceable(4) align 4 %p) {
e:
  br i1 %c, label %t, label %j
t:
  %a = getelementptr inbounds i8, ptr %p, i64 100
  %b = getelementptr inbounds i8, ptr %a, i64 -100
  %v = load i32, ptr %b, align 4
  br label %j
j:
  %r = phi i32 [%v, %t], [0, %e]
  ret i32 %r
}
