; args: --passes=correlated-propagation

declare void @use(i1)

; check: @use(i1 true)
; check: @use(i1 false)
; check: @use(i1 %other_order)
define void @transitive(i32 %a, i32 %b, i32 %c) {
  %ab = icmp slt i32 %a, %b
  %bc = icmp sge i32 %c, %b
  %both = and i1 %ab, %bc
  br i1 %both, label %yes, label %no
yes:
  %ac = icmp sgt i32 %c, %a
  call void @use(i1 %ac)
  %same = icmp eq i32 %a, %c
  call void @use(i1 %same)
  %other_order = icmp ult i32 %a, %c
  call void @use(i1 %other_order)
  ret void
no:
  ret void
}

; check: @use(i1 true)
; check: @use(i1 %too_far)
; check: @use(i1 true)
define void @offsets(i64 %i, i64 %len) {
  %inside = icmp ult i64 %i, %len
  br i1 %inside, label %yes, label %no
yes:
  %next = add i64 %i, 1
  %reaches = icmp ule i64 %next, %len
  call void @use(i1 %reaches)
  %too_far = icmp ult i64 %next, %len
  call void @use(i1 %too_far)
  %half = lshr i64 %i, 1
  %lower = icmp ult i64 %half, %len
  call void @use(i1 %lower)
  ret void
no:
  ret void
}

; unchanged
define i1 @an_offset_that_may_wrap(i8 %i, i8 %len) {
  %far = add i8 %i, 4
  %inside = icmp ult i8 %far, %len
  br i1 %inside, label %yes, label %no
yes:
  %near = icmp ult i8 %i, %len
  ret i1 %near
no:
  ret i1 false
}

; check: @use(i1 true)
define void @checked_on_every_edge(i32 %len) {
entry:
  %empty = icmp eq i32 %len, 0
  br i1 %empty, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %inside = icmp ult i32 %i, %len
  call void @use(i1 %inside)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %len
  br i1 %more, label %loop, label %done
done:
  ret void
}

; check: @use(i1 true)
; check: @use(i1 true)
; check: @take(i32 0)
define void @induction() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %positive = icmp sge i32 %i, 0
  call void @use(i1 %positive)
  %bounded = icmp slt i32 %i, 40
  call void @use(i1 %bounded)
  %low = and i32 %i, 3
  call void @take(i32 %low)
  %next = add nsw i32 %i, 4
  %more = icmp slt i32 %next, 40
  br i1 %more, label %loop, label %done
done:
  ret void
}

declare void @take(i32)
declare i1 @again()
declare i32 @source()

; unchanged
define i1 @a_counter_that_may_wrap() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 100
  %more = call i1 @again()
  br i1 %more, label %loop, label %done
done:
  %positive = icmp sge i8 %i, 0
  ret i1 %positive
}

; check: ret i32 6
define i32 @constant_round_a_loop() {
entry:
  br label %loop
loop:
  %x = phi i32 [ 6, %entry ], [ %back, %loop ]
  %half = lshr i32 %x, 1
  %back = add i32 %half, 3
  %more = call i1 @again()
  br i1 %more, label %loop, label %done
done:
  ret i32 %x
}

; unchanged
define i1 @the_previous_iteration() {
entry:
  br label %loop
loop:
  %previous = phi i32 [ 0, %entry ], [ %x, %loop ]
  %x = call i32 @source()
  %small = icmp ult i32 %x, 10
  br i1 %small, label %done, label %loop
done:
  %also = icmp ult i32 %previous, 10
  ret i1 %also
}

; check: @use(i1 true)
; check: @use(i1 true)
define void @a_difference_after_a_comparison(i32 %i, i32 range(i32 0, 100) %len) {
  %inside = icmp ult i32 %i, %len
  br i1 %inside, label %yes, label %no
yes:
  %left = sub i32 %len, %i
  %some = icmp ne i32 %left, 0
  call void @use(i1 %some)
  %few = icmp ult i32 %left, 100
  call void @use(i1 %few)
  ret void
no:
  ret void
}
