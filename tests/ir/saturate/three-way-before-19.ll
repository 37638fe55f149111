; args: --passes=repeat(saturate)

; Nothing in this module says that its LLVM has `ucmp`.
; absent: llvm.ucmp
define i32 @difference_of_tests(i64 %a, i64 %b) {
  %above = icmp ugt i64 %a, %b
  %below = icmp ult i64 %a, %b
  %plus = zext i1 %above to i32
  %minus = zext i1 %below to i32
  %result = sub i32 %plus, %minus
  ret i32 %result
}
