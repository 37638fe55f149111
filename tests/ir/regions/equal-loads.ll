; args: -O3

; The first difference seems to have one user, until the loads are known to be equal.
; check: icmp eq i64 %length, 4095
; count: 8
define i64 @length_twice(ptr %ends, ptr %starts) {
  %end = load i64, ptr %ends
  %start = load i64, ptr %starts
  %length = sub i64 %end, %start
  %room = sub i64 4095, %length
  %is_full = icmp ult i64 %room, 1
  br i1 %is_full, label %full, label %grow
full:
  call void @fail()
  unreachable
grow:
  %end.again = load i64, ptr %ends
  %start.again = load i64, ptr %starts
  %length.again = sub i64 %end.again, %start.again
  ret i64 %length.again
}

declare void @fail()
