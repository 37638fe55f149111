; args: --passes=correlated-propagation

declare void @use(i1)
declare void @take(i32)
declare void @llvm.assume(i1)

; check: @use(i1 true)
; check: @use(i1 %unsure)
; check: @use(i1 false)
define void @both_sides_of_a_branch(i32 %x) {
  %small = icmp ult i32 %x, 10
  br i1 %small, label %low, label %high
low:
  %sure = icmp slt i32 %x, 50
  call void @use(i1 %sure)
  %unsure = icmp ult i32 %x, 9
  call void @use(i1 %unsure)
  ret void
high:
  %zero = icmp eq i32 %x, 0
  call void @use(i1 %zero)
  ret void
}

; check: ret i1 true
; check: ret i1 %open
define i1 @through_and_and_offsets(i32 %x, i1 %other) {
  %digit = add i32 %x, -48
  %fits = icmp ult i32 %digit, 10
  %both = select i1 %other, i1 %fits, i1 false
  br i1 %both, label %yes, label %no
yes:
  %printable = icmp sgt i32 %x, 32
  ret i1 %printable
no:
  %open = icmp ne i32 %x, 50
  ret i1 %open
}

; check: ret i32 4
define i32 @known_bits(i32 %x) {
  %low = and i32 %x, 7
  %five = icmp eq i32 %low, 5
  br i1 %five, label %yes, label %no
yes:
  %bit = and i32 %x, 6
  ret i32 %bit
no:
  ret i32 0
}

; check: @use(i1 true)
; check: @use(i1 false)
; check: @use(i1 %three)
define void @switch_edges(i32 %x) {
  switch i32 %x, label %rest [ i32 4, label %listed  i32 9, label %listed  i32 20, label %done ]
listed:
  %small = icmp ult i32 %x, 10
  call void @use(i1 %small)
  ret void
rest:
  %nine = icmp eq i32 %x, 9
  call void @use(i1 %nine)
  %three = icmp eq i32 %x, 3
  call void @use(i1 %three)
  br label %done
done:
  ret void
}

; check: ret i1 true
define i1 @holds_on_every_way_in(i32 %x) {
  %one = icmp eq i32 %x, 1
  br i1 %one, label %join, label %second
second:
  %two = icmp eq i32 %x, 2
  br i1 %two, label %join, label %out
join:
  %small = icmp ult i32 %x, 3
  ret i1 %small
out:
  ret i1 false
}

; unchanged
define i1 @holds_on_one_way_in(i32 %x, i1 %c) {
  br i1 %c, label %promised, label %join
promised:
  %known = icmp ult i32 %x, 10
  call void @llvm.assume(i1 %known)
  br label %join
join:
  %small = icmp ult i32 %x, 10
  ret i1 %small
}

; check: @use(i1 %early)
; check: @llvm.assume(i1 %strong)
; absent: %weak
define void @an_assume_speaks_for_what_follows(i32 %x) {
  %early = icmp ult i32 %x, 20
  call void @use(i1 %early)
  %strong = icmp ult i32 %x, 10
  call void @llvm.assume(i1 %strong)
  %weak = icmp ult i32 %x, 30
  call void @llvm.assume(i1 %weak)
  ret void
}

; check: @take(i32 7)
; check: @take(i32 %x)
define void @an_equality_reaches_dominated_uses(i32 %x) {
  %seven = icmp eq i32 %x, 7
  br i1 %seven, label %yes, label %join
yes:
  call void @take(i32 %x)
  br label %join
join:
  call void @take(i32 %x)
  ret void
}

; check: ret i1 false
define i1 @earlier_value_later_condition(i8 %x) {
  %wide = zext i8 %x to i32
  %small = icmp ult i8 %x, 5
  br i1 %small, label %yes, label %no
yes:
  %big = icmp ugt i32 %wide, 4
  ret i1 %big
no:
  ret i1 true
}

; check: ret i1 true
define i1 @metadata(ptr %p) {
  %x = load i32, ptr %p, !range !0
  %small = icmp ult i32 %x, 6
  ret i1 %small
}

!0 = !{i32 0, i32 2, i32 4, i32 6}
