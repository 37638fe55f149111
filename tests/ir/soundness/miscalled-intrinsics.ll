; LLVM refuses these calls. They are read all the same, and must make no pass fail.

declare void @llvm.lifetime.start.p0(i64, ptr)
declare i1 @llvm.expect.i1(i1, i1)

; count: 1
define void @marker_of_two_pointers() {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(i64 4, ptr %slot, ptr %slot)
  ret void
}

; check: icmp ult i32 %wide, 5
define i1 @expectation_that_widens(i1 %c) {
  %wide = call i32 @llvm.expect.i1(i1 %c, i1 true)
  %small = icmp ult i32 %wide, 5
  ret i1 %small
}

; check: @llvm.ucmp
define i8 @order_of_two_types(i32 %x, i1 %y) {
  %order = call i8 @llvm.ucmp.i8.i32(i32 %x, i1 %y)
  ret i8 %order
}

declare i8 @llvm.ucmp.i8.i32(i32, i32)
