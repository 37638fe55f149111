; args: --passes=repeat(saturate)

; check: ret i8 10
define i8 @of_constants() {
  %sum = call i8 @llvm.vector.reduce.add.v4i8(<4 x i8> <i8 1, i8 2, i8 3, i8 4>)
  ret i8 %sum
}

; check: ret i1 true
define i1 @the_greatest_is_one_of_the_lanes(<4 x i8> %bytes) {
  %wide = zext <4 x i8> %bytes to <4 x i32>
  %most = call i32 @llvm.vector.reduce.umax.v4i32(<4 x i32> %wide)
  %result = icmp ult i32 %most, 256
  ret i1 %result
}

; unchanged
define i1 @a_sum_is_not(<4 x i8> %bytes) {
  %wide = zext <4 x i8> %bytes to <4 x i32>
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %wide)
  %result = icmp ult i32 %sum, 256
  ret i1 %result
}
