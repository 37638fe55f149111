; args: -O3

; The first difference seems to have one user, until the loads are known to be equal.
; check: icmp eq i64 %length, 4095
; count: 7
define i64 @length_twice(ptr %ends, i64 %start) {
  %end = load i64, ptr %ends
  %length = sub i64 %end, %start
  %is_full = icmp eq i64 %length, 4095
  br i1 %is_full, label %full, label %room
full:
  call void @fail()
  unreachable
room:
  %end.again = load i64, ptr %ends
  %length.again = sub i64 %end.again, %start
  ret i64 %length.again
}

declare void @fail()
