; args: --passes=indvars

declare void @visit(i8)

; check: %at.next = add nsw i8 %at, 3
; check: icmp ne i8 %at.next, 19
; absent: %left
define void @constant_trips() {
entry:
  br label %loop
loop:
  %left = phi i32 [ 9, %entry ], [ %left.next, %loop ]
  %at = phi i8 [ 4, %entry ], [ %at.next, %loop ]
  call void @visit(i8 %at)
  %at.next = add nsw i8 %at, 3
  %left.next = add i32 %left, -2
  %more = icmp sgt i32 %left.next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; check: %at.next = add i8 %at, 1
; check: icmp ne i8 %at.next, -128
define void @last_step_overflows() {
entry:
  br label %loop
loop:
  %left = phi i32 [ 3, %entry ], [ %left.next, %loop ]
  %at = phi i8 [ 125, %entry ], [ %at.next, %loop ]
  call void @visit(i8 %at)
  %at.next = add nsw i8 %at, 1
  %left.next = add i32 %left, -1
  %more = icmp ne i32 %left.next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; check: add i8 %n, %from
; absent: %left
define void @variable_trips(i8 noundef %n, i8 noundef %from) {
entry:
  br label %loop
loop:
  %left = phi i8 [ %n, %entry ], [ %left.next, %loop ]
  %at = phi i8 [ %from, %entry ], [ %at.next, %loop ]
  call void @visit(i8 %at)
  %at.next = add i8 %at, 1
  %left.next = add i8 %left, -1
  %more = icmp ne i8 %left.next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; check: getelementptr i8, ptr %from, i64 12
; absent: %left
define void @pointer(ptr noundef %from) {
entry:
  br label %loop
loop:
  %left = phi i32 [ 3, %entry ], [ %left.next, %loop ]
  %at = phi ptr [ %from, %entry ], [ %at.next, %loop ]
  store i32 7, ptr %at
  %at.next = getelementptr inbounds i32, ptr %at, i64 1
  %left.next = add i32 %left, -1
  %more = icmp ne i32 %left.next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; unchanged
define void @index_repeats() {
entry:
  br label %loop
loop:
  %left = phi i32 [ 5, %entry ], [ %left.next, %loop ]
  %at = phi i8 [ 0, %entry ], [ %at.next, %loop ]
  call void @visit(i8 %at)
  %at.next = add i8 %at, 64
  %left.next = add i32 %left, -1
  %more = icmp ne i32 %left.next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; unchanged
define void @even_step_may_repeat(i8 noundef %n) {
entry:
  br label %loop
loop:
  %left = phi i8 [ %n, %entry ], [ %left.next, %loop ]
  %at = phi i8 [ 0, %entry ], [ %at.next, %loop ]
  call void @visit(i8 %at)
  %at.next = add i8 %at, 2
  %left.next = add i8 %left, -1
  %more = icmp ne i8 %left.next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; unchanged
define void @index_may_be_poison(i8 %from) {
entry:
  br label %loop
loop:
  %left = phi i32 [ 3, %entry ], [ %left.next, %loop ]
  %at = phi i8 [ %from, %entry ], [ %at.next, %loop ]
  call void @visit(i8 %at)
  %at.next = add i8 %at, 1
  %left.next = add i32 %left, -1
  %more = icmp ne i32 %left.next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; unchanged
define void @bound_may_be_passed_at_once(i8 noundef %n) {
entry:
  br label %loop
loop:
  %count = phi i8 [ 0, %entry ], [ %count.next, %loop ]
  %at = phi i8 [ 1, %entry ], [ %at.next, %loop ]
  call void @visit(i8 %at)
  %at.next = add i8 %at, 3
  %count.next = add i8 %count, 1
  %more = icmp ult i8 %count.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
