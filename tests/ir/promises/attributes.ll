; args: --passes=simplifycfg,memcpyopt
declare void @take(ptr)
declare void @narrow(i8)
declare void @a()
declare void @b()
declare i8 @llvm.usub.sat.i8(i8, i8)
declare i8 @llvm.umax.i8(i8, i8)
declare i8 @total(i8) speculatable nounwind willreturn memory(none)
declare i8 @demanding(i8 noundef) speculatable nounwind willreturn memory(none)
declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)

; check: call void @take(ptr align 2 dereferenceable(4) %p)
; check: br i1
define void @merged_calls_keep_the_weaker(ptr %p, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @take(ptr nonnull align 16 dereferenceable(4) %p)
  call void @a()
  ret void
right:
  call void @take(ptr readonly align 2 dereferenceable(32) %p)
  call void @b()
  unreachable
}

; unchanged
define void @ways_of_passing_stay_apart(ptr %p, i8 %x, i8 %which) {
entry:
  switch i8 %which, label %plain [
    i8 1, label %marked
    i8 2, label %copied
    i8 3, label %aligned
  ]
plain:
  call void @narrow(i8 %x)
  unreachable
marked:
  call void @narrow(i8 "made-up" %x)
  unreachable
copied:
  call void @take(ptr byval(i64) align 8 %p)
  unreachable
aligned:
  call void @take(ptr byval(i64) align 16 %p)
  unreachable
}

; Each range speaks of another operand.
; absent: range(
define i8 @exchanged_operands(i8 %x, i8 %y, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = call i8 @llvm.umax.i8(i8 range(i8 0, 4) %x, i8 %y)
  call void @a()
  ret i8 %l
right:
  %r = call i8 @llvm.umax.i8(i8 range(i8 0, 4) %y, i8 %x)
  %s = call i8 @llvm.usub.sat.i8(i8 %r, i8 1)
  ret i8 %s
}

; check: call range(i8 0, 9) i8 @total(i8 %x)
; check: select
; unverified: where the original makes no call, the validator has none to compare this one with
define i8 @speculated_call(i8 %x, i1 %c) minsize {
entry:
  br i1 %c, label %arm, label %join
arm:
  %v = call noundef range(i8 0, 9) i8 @total(i8 noundef %x)
  br label %join
join:
  %r = phi i8 [ %v, %arm ], [ 0, %entry ]
  ret i8 %r
}

; unchanged
define i8 @declaration_cannot_be_weakened(i8 %x, i1 %c) {
entry:
  br i1 %c, label %arm, label %join
arm:
  %v = call i8 @demanding(i8 %x)
  br label %join
join:
  %r = phi i8 [ %v, %arm ], [ 0, %entry ]
  ret i8 %r
}

; check: call void @llvm.memset.p0.i32(ptr align 4 %to, i8 7, i32 20, i1 false)
define void @copy_of_a_longer_fill(ptr noalias %to, ptr noalias %from) {
  call void @llvm.memset.p0.i32(ptr align 8 dereferenceable(40) %from, i8 7, i32 range(i32 40, 50) 40, i1 false)
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %to, ptr %from, i32 20, i1 false)
  ret void
}
