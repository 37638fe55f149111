; args: --no-default-rules --rules tests/rules/through-loop.rules --unchecked --passes=repeat(saturate)

; absent: xor
define i8 @last_masked(i8 %start, i8 %limit) {
entry:
  %first = xor i8 %start, 21
  br label %loop
loop:
  %masked = phi i8 [ %first, %entry ], [ %next, %loop ]
  %count = phi i8 [ 0, %entry ], [ %more, %loop ]
  %more = add i8 %count, 1
  %next = xor i8 %more, 21
  %goes = icmp ult i8 %more, %limit
  br i1 %goes, label %loop, label %exit
exit:
  %plain = xor i8 %masked, 21
  ret i8 %plain
}
