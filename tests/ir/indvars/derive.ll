; args: --passes=indvars

declare void @visit(i8)

; check: %j = add i8 %i, %from
; check: add nuw i8 %i, 1
; absent: %j.next
define void @offset(i8 %n, i8 noundef %from) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %j = phi i8 [ %from, %entry ], [ %j.next, %loop ]
  call void @visit(i8 %i)
  call void @visit(i8 %j)
  %i.next = add nuw i8 %i, 1
  %j.next = add i8 %j, 1
  %more = icmp ult i8 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; check: %j = sub i8 12, %i
define void @mirror(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 2, %entry ], [ %i.next, %loop ]
  %j = phi i8 [ 10, %entry ], [ %j.next, %loop ]
  call void @visit(i8 %i)
  call void @visit(i8 %j)
  %i.next = add nuw i8 %i, 1
  %j.next = add i8 %j, -1
  %more = icmp ult i8 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; check: %j = mul i8 %i, 4
define void @multiple(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 2, %entry ], [ %i.next, %loop ]
  %j = phi i8 [ 8, %entry ], [ %j.next, %loop ]
  call void @visit(i8 %i)
  call void @visit(i8 %j)
  %i.next = add nuw i8 %i, 1
  %j.next = add i8 %j, 4
  %more = icmp ult i8 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; check: %j = trunc i16 %i to i8
define void @low_part(i16 %n) {
entry:
  br label %loop
loop:
  %i = phi i16 [ 256, %entry ], [ %i.next, %loop ]
  %j = phi i8 [ 0, %entry ], [ %j.next, %loop ]
  call void @visit(i8 %j)
  %i.next = add i16 %i, 3
  %j.next = add i8 %j, 3
  %more = icmp ult i16 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; check: %i.next = add i8 %i, 1
define void @unchecked_flag_goes(i1 %more) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 254, %entry ], [ %i.next, %loop ]
  %j = phi i8 [ 5, %entry ], [ %j.next, %loop ]
  call void @visit(i8 %i)
  call void @visit(i8 %j)
  %i.next = add nuw i8 %i, 1
  %j.next = add i8 %j, 1
  br i1 %more, label %loop, label %done
done:
  ret void
}

; unchanged
define void @multiple_and_offset(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 2, %entry ], [ %i.next, %loop ]
  %j = phi i8 [ 9, %entry ], [ %j.next, %loop ]
  call void @visit(i8 %i)
  call void @visit(i8 %j)
  %i.next = add nuw i8 %i, 1
  %j.next = add i8 %j, 4
  %more = icmp ult i8 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; unchanged
define void @both_values_are_used(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 2, %entry ], [ %i.next, %loop ]
  %j = phi i8 [ 9, %entry ], [ %j.next, %loop ]
  call void @visit(i8 %i)
  call void @visit(i8 %j)
  %i.next = add nuw i8 %i, 1
  %j.next = add i8 %j, 1
  call void @visit(i8 %j.next)
  %more = icmp ult i8 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
