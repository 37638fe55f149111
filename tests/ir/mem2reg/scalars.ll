; args: --passes=mem2reg

declare void @keep(ptr)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)

; check: %slot = phi i32
; count: 5
define i32 @diamond(i1 %c, i32 %x) {
entry:
  %slot = alloca i32
  store i32 1, ptr %slot
  br i1 %c, label %set, label %join
set:
  store i32 %x, ptr %slot
  br label %join
join:
  %v = load i32, ptr %slot
  %r = add i32 %v, %v
  ret i32 %r
}

; A load above the only store sees the store of the trip before.
; check: %slot = phi i16
; check: ret i16 %slot
define i16 @previous_trip(i16 noundef %n) {
entry:
  %slot = alloca i16
  br label %loop
loop:
  %i = phi i16 [ 0, %entry ], [ %next, %loop ]
  %old = load i16, ptr %slot
  %next = add i16 %i, 1
  store i16 %next, ptr %slot
  %more = icmp ult i16 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i16 %old
}

; A lifetime that starts in the loop carries nothing round it.
; absent: lifetime
; count: 6
define i32 @fresh_each_trip(i1 %c, i1 %again) {
entry:
  %slot = alloca i32
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(i64 4, ptr %slot)
  br i1 %c, label %set, label %join
set:
  store i32 3, ptr %slot
  br label %join
join:
  %v = load i32, ptr %slot
  call void @llvm.lifetime.end.p0(i64 4, ptr %slot)
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %v
}

; check: ret i32 %x
; count: 1
define i32 @slot_in_a_slot(i32 %x) {
  %inner = alloca i32
  %outer = alloca ptr
  store ptr %inner, ptr %outer
  %p = load ptr, ptr %outer
  store i32 %x, ptr %p
  %v = load i32, ptr %inner
  ret i32 %v
}

; unchanged
define i32 @escapes() {
  %slot = alloca i32
  call void @keep(ptr %slot)
  %v = load i32, ptr %slot
  ret i32 %v
}

; unchanged
define i32 @volatile() {
  %slot = alloca i32
  store volatile i32 1, ptr %slot
  %v = load i32, ptr %slot
  ret i32 %v
}

; unchanged
define i8 @variable_index(i64 %i) {
  %slot = alloca [4 x i8]
  store i32 67305985, ptr %slot
  %at = getelementptr i8, ptr %slot, i64 %i
  %v = load i8, ptr %at
  ret i8 %v
}
