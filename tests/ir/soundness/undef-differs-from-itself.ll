; args: --passes=infer-flags --llvm 22
; unchanged
define i1 @f(i8 %x, i1 noundef %y) {
  %c = icmp ne i8 %x, %x
  %o = or i1 %c, %y
  ret i1 %o
}
