; A NaN must still be stored.
; absent: nnan
define float @f(i1 %c, float %a, float %b, ptr %p) {
  br i1 %c, label %l, label %r
l:
  store float %a, ptr %p
  br label %j
r:
  store float %b, ptr %p
  br label %j
j:
  %x = phi nnan float [%a, %l], [%b, %r]
  ret float %x
}
