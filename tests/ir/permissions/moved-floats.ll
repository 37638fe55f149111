; args: -O3

; A choice between floats only moves them, which is no licence to compute.
; absent: fneg
define double @flips_a_sign(i64 %bits, i1 %c) noimplicitfloat {
entry:
  switch i64 %bits, label %usual [ i64 1, label %odd
                                   i64 7, label %join ]
usual:
  br label %join
odd:
  br label %join
join:
  %is_usual = phi i1 [ false, %entry ], [ true, %usual ], [ false, %odd ]
  %flipped = xor i64 %bits, -9223372036854775808
  %number = bitcast i64 %flipped to double
  %r = select i1 %is_usual, double %number, double 0.0
  ret double %r
}
