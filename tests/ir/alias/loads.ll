; args: --passes=saturate
target datalayout = "e-i64:64-n8:16:32:64"

@table = constant { i16, [2 x i8], ptr } { i16 7, [2 x i8] c"\01\02", ptr @first }
@first = global i32 0
@second = global i32 0

declare void @unknown()
declare void @keep(ptr)
declare void @fill(ptr nocapture) memory(argmem: write)
declare void @peek(ptr) readonly

; check: ret i32 %x
define i32 @distinct_objects(ptr noalias %own, i32 %x) {
  store i32 %x, ptr @first
  store i32 1, ptr @second
  store i32 2, ptr %own
  %v = load i32, ptr @first
  ret i32 %v
}

; check: ret i32 %x
define i32 @other_field_of_any_element(ptr %p, i64 %i, i64 %j, i32 %x) {
  %key = getelementptr { i32, i32 }, ptr %p, i64 %i, i32 0
  %value = getelementptr { i32, i32 }, ptr %p, i64 %j, i32 1
  store i32 %x, ptr %key
  store i32 1, ptr %value
  %v = load i32, ptr %key
  ret i32 %v
}

; check: load i32
define i32 @overlap(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %last = getelementptr i8, ptr %p, i64 3
  store i8 1, ptr %last
  %v = load i32, ptr %p
  ret i32 %v
}

; check: store i32 %x, ptr %out
; check: load i32, ptr %slot
define i32 @captured_later(ptr %out, i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  call void @unknown()
  %before = load i32, ptr %slot
  store i32 %before, ptr %out
  call void @keep(ptr %slot)
  store i32 %x, ptr %slot
  call void @unknown()
  %after = load i32, ptr %slot
  ret i32 %after
}

; check: load i32, ptr %slot
define i32 @captured_on_the_last_trip(i1 noundef %again) {
entry:
  %slot = alloca i32
  br label %loop
loop:
  store i32 1, ptr %slot
  call void @unknown()
  %v = load i32, ptr %slot
  call void @keep(ptr %slot)
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %v
}

; check: ret i32 %x
define i32 @callee_attributes(i32 %x) {
  store i32 %x, ptr @first
  call void @fill(ptr @second)
  call void @peek(ptr @first)
  %v = load i32, ptr @first
  ret i32 %v
}

; check: ret i32 %x
define i32 @past_a_loop(ptr %p, i1 noundef %again, i32 %x) {
entry:
  store i32 %x, ptr %p
  %beside = getelementptr i32, ptr %p, i64 1
  br label %loop
loop:
  store volatile i32 0, ptr %beside
  br i1 %again, label %loop, label %exit
exit:
  %v = load i32, ptr %p
  ret i32 %v
}

; The store of one trip is to the element that the next one reads.
; check: load i32, ptr %here
define i32 @next_trip(i64 noundef %n) {
entry:
  %slot = alloca [8 x i32]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %here = getelementptr i32, ptr %slot, i64 %i
  %v = load i32, ptr %here
  %ahead = getelementptr i32, ptr %here, i64 1
  store i32 5, ptr %ahead
  %next = add i64 %i, 1
  %more = icmp ult i64 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %v
}

; check: load i32
define i32 @fence(i32 %x) {
  store i32 %x, ptr @first
  fence seq_cst
  %v = load i32, ptr @first
  ret i32 %v
}

; check: ret i32 %x
; unverified: the validator does not enforce alias metadata
define i32 @other_type(ptr %p, ptr %q, i32 %x) {
  store i32 %x, ptr %p, !tbaa !4
  store float 1.0, ptr %q, !tbaa !5
  %v = load i32, ptr %p, !tbaa !4
  ret i32 %v
}

; check: load i32
define i32 @bytes_and_members(ptr %p, ptr %q, i32 %x) {
  store i32 %x, ptr %p, !tbaa !4
  store i32 1, ptr %q, !tbaa !7
  %v = load i32, ptr %p, !tbaa !4
  ret i32 %v
}

; check: ret i32 %x
; unverified: the validator does not enforce alias metadata
define i32 @other_member(ptr %p, ptr %q, i32 %x) {
  store i32 %x, ptr %p, !tbaa !8
  store i32 1, ptr %q, !tbaa !7
  %v = load i32, ptr %p, !tbaa !8
  ret i32 %v
}

; check: ret i32 %x
; unverified: the validator does not enforce alias metadata
define i32 @other_scope(ptr %p, ptr %q, i32 %x) {
  store i32 %x, ptr %p, !alias.scope !11
  store i32 1, ptr %q, !noalias !11
  %v = load i32, ptr %p, !alias.scope !11
  ret i32 %v
}

; check: ret i32 33619975
define i32 @constant_bytes() {
  call void @unknown()
  %v = load i32, ptr @table
  ret i32 %v
}

; check: ret ptr @first
define ptr @constant_pointer() {
  %at = getelementptr i8, ptr @table, i64 8
  %v = load ptr, ptr %at
  ret ptr %v
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = !{!"pair", !2, i64 0, !2, i64 4}
!7 = !{!6, !2, i64 4}
!8 = !{!6, !2, i64 0}
!9 = distinct !{!9}
!10 = distinct !{!10, !9}
!11 = !{!10}
