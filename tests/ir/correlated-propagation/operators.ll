; args: --passes=correlated-propagation

declare void @take(i32)
declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.abs.i32(i32, i1)
declare i32 @llvm.usub.sat.i32(i32, i32)
declare { i32, i1 } @llvm.usub.with.overflow.i32(i32, i32)

; check: @take(i32 %x)
; check: @take(i32 %x)
; check: @take(i32 %x)
; check: @take(i32 %x)
; check: udiv exact i32 %x, 3
; check: lshr i32 %x, 2
; check: zext i32 %x to i64
define i64 @on_a_small_number(i32 %x) {
  %small = icmp ult i32 %x, 100
  br i1 %small, label %yes, label %no
yes:
  %max = call i32 @llvm.smax.i32(i32 %x, i32 -5)
  call void @take(i32 %max)
  %abs = call i32 @llvm.abs.i32(i32 %x, i1 false)
  call void @take(i32 %abs)
  %masked = and i32 %x, 127
  call void @take(i32 %masked)
  %rest = srem i32 %x, 100
  call void @take(i32 %rest)
  %third = sdiv exact i32 %x, 3
  call void @take(i32 %third)
  %quarter = ashr i32 %x, 2
  call void @take(i32 %quarter)
  %wide = sext i32 %x to i64
  ret i64 %wide
no:
  ret i64 0
}

; check: lshr i32 %x, 8
define i32 @by_a_power_of_two(i32 %x) {
  %large = icmp sgt i32 %x, 255
  br i1 %large, label %yes, label %no
yes:
  %high = sdiv i32 %x, 256
  ret i32 %high
no:
  ret i32 0
}

; check: ret i32 %difference
; absent: %borrow
define i32 @checked_after_a_test(i32 %a, i32 %b) {
  %less = icmp ult i32 %a, %b
  br i1 %less, label %out, label %subtract
subtract:
  %pair = call { i32, i1 } @llvm.usub.with.overflow.i32(i32 %a, i32 %b)
  %borrow = extractvalue { i32, i1 } %pair, 1
  %difference = extractvalue { i32, i1 } %pair, 0
  %result = select i1 %borrow, i32 -1, i32 %difference
  ret i32 %result
out:
  ret i32 0
}

; check: sub nuw i32 %x, 1
define i32 @used_only_under_a_condition(i32 noundef %x) {
  %less = call i32 @llvm.usub.sat.i32(i32 %x, i32 1)
  %zero = icmp eq i32 %x, 0
  %result = select i1 %zero, i32 42, i32 %less
  ret i32 %result
}

; unchanged
define i32 @undef_may_pass_the_test_and_change(i32 %x) {
  %low = and i32 %x, 15
  %small = icmp ult i32 %x, 16
  %result = select i1 %small, i32 %low, i32 0
  ret i32 %result
}

; check: ret i32 %x
define i32 @a_phi_of_one_value(i32 %x) {
entry:
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %join, label %work
work:
  call void @take(i32 1)
  br label %join
join:
  %same = phi i32 [ 0, %entry ], [ %x, %work ]
  ret i32 %same
}

; check: phi i32 [ %a, %entry ], [ 0, %work ]
; absent: %pick
define i32 @a_select_decided_on_the_edge(i1 %c, i32 %a, i32 %b) {
entry:
  %pick = select i1 %c, i32 %a, i32 %b
  br i1 %c, label %join, label %work
work:
  br label %join
join:
  %result = phi i32 [ %pick, %entry ], [ 0, %work ]
  ret i32 %result
}

; check: and i32 %maybe, 255
; check: ret i1 true
define i1 @undef_passes_a_test_but_needs_its_mask(i1 %c, i8 %x) {
entry:
  br i1 %c, label %set, label %join
set:
  %wide = zext i8 %x to i32
  br label %join
join:
  %maybe = phi i32 [ undef, %entry ], [ %wide, %set ]
  %byte = and i32 %maybe, 255
  call void @take(i32 %byte)
  %small = icmp ult i32 %maybe, 256
  ret i1 %small
}
