; What has been computed in another form is not computed again.

declare void @use(i8)

; absent: mul i8
define i8 @low_half(i8 noundef %a, i8 noundef %b) {
  %low = mul i8 %a, %b
  %x = sext i8 %a to i16
  %y = sext i8 %b to i16
  %wide = mul i16 %x, %y
  %shifted = lshr i16 %wide, 8
  %high = trunc i16 %shifted to i8
  %r = xor i8 %high, %low
  ret i8 %r
}

; absent: udiv
define i8 @multiple_by_remainder(i8 noundef %a, i8 noundef %b) {
  %rest = urem i8 %a, %b
  call void @use(i8 %rest)
  %times = udiv i8 %a, %b
  %r = mul i8 %times, %b
  ret i8 %r
}

; absent: sdiv
; count: 4
define i8 @remainder_by_multiple(i8 noundef %a) {
  %times = sdiv i8 %a, 10
  %multiple = mul i8 %times, 10
  call void @use(i8 %multiple)
  %r = srem i8 %a, 10
  ret i8 %r
}

; absent: srem
define i8 @multiple_by_quotient(i8 noundef %a) {
  %times = sdiv i8 %a, 10
  call void @use(i8 %times)
  %rest = srem i8 %a, 10
  %r = sub i8 %a, %rest
  ret i8 %r
}

; check: call void @use(i8 %row)
; absent: udiv
define i8 @row_and_column(i8 noundef %row, i8 noundef %n) {
  %column = and i8 %n, 7
  %start = mul nuw i8 %row, 12
  %at = add nuw i8 %start, %column
  %times = udiv i8 %at, 12
  call void @use(i8 %times)
  %r = urem i8 %at, 12
  ret i8 %r
}

; check: ret i1 %full
define i1 @term_across(i8 noundef %used, i8 noundef %n) {
  %end = add i8 %used, %n
  %full = icmp eq i8 %end, 100
  %flag = zext i1 %full to i8
  call void @use(i8 %flag)
  %room = sub i8 100, %used
  %r = icmp eq i8 %n, %room
  ret i1 %r
}

; The two uses of %x stand for the two of %scaled, so they need not agree.
; absent: freeze
; count: 5
define i8 @shared_product(i8 %k, i8 %x, i8 %y, i8 %z) {
  %scaled = mul i8 %x, %k
  %twice = mul i8 %scaled, %y
  %other = mul i8 %k, %z
  %part = sub i8 %other, %scaled
  %r = add i8 %part, %twice
  ret i8 %r
}

; absent: cmp.i8
; count: 5
define i1 @tie_break(i8 %a, i8 %b, i8 %c, i8 %d) {
  %first = call i8 @llvm.scmp.i8.i8(i8 %a, i8 %b)
  %second = call i8 @llvm.ucmp.i8.i8(i8 %c, i8 %d)
  %tie = icmp eq i8 %first, 0
  %order = select i1 %tie, i8 %second, i8 %first
  %r = icmp slt i8 %order, 0
  ret i1 %r
}
