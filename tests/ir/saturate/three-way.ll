; args: --passes=repeat(saturate)

declare i8 @llvm.scmp.i8.i32(i32, i32)
declare <2 x i8> @llvm.ucmp.v2i8.v2i16(<2 x i16>, <2 x i16>)

; check: icmp sle i32 %a, %b
; count: 2
define i1 @not_after(i32 %a, i32 %b) {
  %order = call i8 @llvm.scmp.i8.i32(i32 %a, i32 %b)
  %wide = sext i8 %order to i32
  %result = icmp slt i32 %wide, 1
  ret i1 %result
}

; check: ret i1 true
define i1 @is_at_most_one(i32 %a, i32 %b) {
  %order = call i8 @llvm.scmp.i8.i32(i32 %a, i32 %b)
  %result = icmp slt i8 %order, 2
  ret i1 %result
}

; check: @llvm.ucmp.v2i8.v2i16(<2 x i16> %b, <2 x i16> %a)
; count: 2
define <2 x i8> @reversed(<2 x i16> %a, <2 x i16> %b) {
  %order = call <2 x i8> @llvm.ucmp.v2i8.v2i16(<2 x i16> %a, <2 x i16> %b)
  %result = sub <2 x i8> zeroinitializer, %order
  ret <2 x i8> %result
}

; check: call i32 @llvm.ucmp.i32.i64(i64 %a, i64 %b)
; count: 2
define i32 @difference_of_tests(i64 %a, i64 %b) {
  %above = icmp ugt i64 %a, %b
  %below = icmp ult i64 %a, %b
  %plus = zext i1 %above to i32
  %minus = zext i1 %below to i32
  %result = sub i32 %plus, %minus
  ret i32 %result
}

; check: call i32 @llvm.scmp.i32.i32(i32 %a, i32 %b)
; count: 2
define i32 @nested_choices(i32 %a, i32 %b) {
  %same = icmp eq i32 %a, %b
  %below = icmp slt i32 %a, %b
  %sign = select i1 %below, i32 -1, i32 1
  %result = select i1 %same, i32 0, i32 %sign
  ret i32 %result
}
