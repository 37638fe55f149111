declare void @use(i2)

; %y is at hand and equals %m, but uses %x twice. The uses of the frozen %x do not make up for that.
; check: ret i2 %m
define i2 @f(i2 %x, i2 noundef %a, i2 noundef %b) {
  %p = and i2 %x, %a
  %q = and i2 %x, %b
  call void @use(i2 %p)
  call void @use(i2 %q)
  %y = xor i2 %p, %q
  call void @use(i2 %y)
  %frozen = freeze i2 %x
  %s = xor i2 %a, %b
  %m = and i2 %x, %s
  %more = add i2 %m, %frozen
  %less = sub i2 %more, %frozen
  ret i2 %less
}
