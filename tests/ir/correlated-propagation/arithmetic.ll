; args: --passes=correlated-propagation

; check: ret i1 true
define i1 @last_of_a_row(i8 %i, i8 %n) {
  %rows = udiv i8 %n, 3
  %g0 = icmp ult i8 %i, %rows
  br i1 %g0, label %in0, label %out
in0:
  %start = mul i8 %i, 3
  %at = add i8 %start, 2
  %r = icmp ult i8 %at, %n
  ret i1 %r
out:
  ret i1 false
}

; check: ret i1 %r
define i1 @past_a_row(i8 %i, i8 %n) {
  %rows = udiv i8 %n, 3
  %g0 = icmp ult i8 %i, %rows
  br i1 %g0, label %in0, label %out
in0:
  %start = mul i8 %i, 3
  %at = add i8 %start, 3
  %r = icmp ult i8 %at, %n
  ret i1 %r
out:
  ret i1 false
}

; check: ret i1 %r
define i1 @larger_factor(i8 %i, i8 %n) {
  %rows = lshr i8 %n, 1
  %g0 = icmp ult i8 %i, %rows
  br i1 %g0, label %in0, label %out
in0:
  %at = shl i8 %i, 2
  %r = icmp ult i8 %at, %n
  ret i1 %r
out:
  ret i1 false
}

; check: ret i1 true
define i1 @row_and_column(i8 noundef %i, i8 noundef %j, i8 noundef %k, i8 noundef %n) {
  %rows = udiv i8 %n, %k
  %g0 = icmp ult i8 %i, %rows
  br i1 %g0, label %in0, label %out
in0:
  %g1 = icmp ult i8 %j, %k
  br i1 %g1, label %in1, label %out
in1:
  %start = mul i8 %i, %k
  %at = add i8 %start, %j
  %r = icmp ult i8 %at, %n
  ret i1 %r
out:
  ret i1 false
}

; check: ret i1 true
define i1 @matrix(i8 noundef %i, i8 noundef %j, i8 noundef %k, i8 noundef %n) {
  %all = mul nuw i8 %n, %k
  %g0 = icmp ult i8 %i, %n
  br i1 %g0, label %in0, label %out
in0:
  %g1 = icmp ult i8 %j, %k
  br i1 %g1, label %in1, label %out
in1:
  %start = mul i8 %i, %k
  %at = add i8 %start, %j
  %r = icmp ult i8 %at, %all
  ret i1 %r
out:
  ret i1 false
}

; check: ret i1 %r
define i1 @matrix_may_wrap(i8 noundef %i, i8 noundef %j, i8 noundef %k, i8 noundef %n) {
  %all = mul i8 %n, %k
  %g0 = icmp ult i8 %i, %n
  br i1 %g0, label %in0, label %out
in0:
  %g1 = icmp ult i8 %j, %k
  br i1 %g1, label %in1, label %out
in1:
  %start = mul i8 %i, %k
  %at = add i8 %start, %j
  %r = icmp ult i8 %at, %all
  ret i1 %r
out:
  ret i1 false
}

; check: ret i1 %r
define i1 @rows_may_be_empty(i8 noundef %i, i8 noundef %j, i8 noundef %k, i8 noundef %n) {
  %all = mul nuw i8 %n, %k
  %g0 = icmp ult i8 %i, %n
  br i1 %g0, label %in0, label %out
in0:
  %at = mul i8 %i, %k
  %r = icmp ult i8 %at, %all
  ret i1 %r
out:
  ret i1 false
}

; check: ret i1 true
define i1 @signed(i8 %i, i8 %n) {
  %rows = sdiv i8 %n, 4
  %g0 = icmp sgt i8 %i, -1
  br i1 %g0, label %in0, label %out
in0:
  %g1 = icmp slt i8 %i, %rows
  br i1 %g1, label %in1, label %out
in1:
  %at = shl i8 %i, 2
  %r = icmp slt i8 %at, %n
  ret i1 %r
out:
  ret i1 false
}

; check: ret i1 %r
define i1 @signed_may_be_negative(i8 %i, i8 %n) {
  %rows = sdiv i8 %n, 4
  %g0 = icmp slt i8 %i, %rows
  br i1 %g0, label %in0, label %out
in0:
  %at = shl i8 %i, 2
  %r = icmp slt i8 %at, %n
  ret i1 %r
out:
  ret i1 false
}

; check: ret i1 true
define i1 @row_of_an_element(i8 %i, i8 %n) {
  %all = shl i8 %n, 3
  %g0 = icmp ult i8 %i, %all
  br i1 %g0, label %in0, label %out
in0:
  %row = lshr i8 %i, 3
  %r = icmp ult i8 %row, %n
  ret i1 %r
out:
  ret i1 false
}

; check: ret i1 true
define i1 @within_the_rest(i8 noundef %i, i8 noundef %j, i8 noundef %k, i8 noundef %n) {
  %rest = sub i8 %n, %i
  %g0 = icmp ule i8 %i, %n
  br i1 %g0, label %in0, label %out
in0:
  %g1 = icmp ult i8 %j, %rest
  br i1 %g1, label %in1, label %out
in1:
  %at = add i8 %i, %j
  %r = icmp ult i8 %at, %n
  ret i1 %r
out:
  ret i1 false
}

; check: ret i1 %r
define i1 @rest_may_wrap(i8 noundef %i, i8 noundef %j, i8 noundef %k, i8 noundef %n) {
  %rest = sub i8 %n, %i
  %g0 = icmp ult i8 %j, %rest
  br i1 %g0, label %in0, label %out
in0:
  %at = add i8 %i, %j
  %r = icmp ult i8 %at, %n
  ret i1 %r
out:
  ret i1 false
}

; check: ret i1 true
define i1 @remainder_rules_out(i8 %n) {
  %rest = urem i8 %n, 5
  %g0 = icmp ne i8 %rest, 2
  br i1 %g0, label %in0, label %out
in0:
  %r = icmp ne i8 %n, 42
  ret i1 %r
out:
  ret i1 false
}

; check: ret i1 %r
define i1 @remainder_allows(i8 %n) {
  %rest = urem i8 %n, 5
  %g0 = icmp ne i8 %rest, 2
  br i1 %g0, label %in0, label %out
in0:
  %r = icmp ne i8 %n, 43
  ret i1 %r
out:
  ret i1 false
}
