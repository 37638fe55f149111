; args: --passes=repeat(saturate)

; check: @llvm.umul.with.overflow.i8
; absent: udiv
; count: 3
define i1 @divided_back(i8 %x, i8 %y) {
  %product = mul i8 %x, %y
  %back = udiv i8 %product, %x
  %wrapped = icmp ne i8 %back, %y
  ret i1 %wrapped
}

; check: @llvm.umul.with.overflow.v2i8
; absent: udiv
define <2 x i1> @above_the_limit(<2 x i8> %x, <2 x i8> %y) {
  %limit = udiv <2 x i8> <i8 -1, i8 -1>, %x
  %wraps = icmp ult <2 x i8> %limit, %y
  ret <2 x i1> %wraps
}

; check: @llvm.umul.with.overflow.i8
; count: 3
define i1 @at_twice_the_width(i8 %x, i8 %y) {
  %a = zext i8 %x to i16
  %b = zext i8 %y to i16
  %product = mul i16 %a, %b
  %wraps = icmp ugt i16 %product, 255
  ret i1 %wraps
}

; The wide product may wrap too.
; absent: with.overflow
define i1 @at_less_than_twice_the_width(i8 %x, i8 %y) {
  %a = zext i8 %x to i12
  %b = zext i8 %y to i12
  %product = mul i12 %a, %b
  %wraps = icmp ugt i12 %product, 255
  ret i1 %wraps
}

; check: extractvalue { i8, i1 } %pair, 1
; count: 4
define i1 @shares_a_call(ptr %out, i8 %x, i8 %y) {
  %pair = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 %y, i8 %x)
  store { i8, i1 } %pair, ptr %out
  %limit = udiv i8 -1, %x
  %wraps = icmp ult i8 %limit, %y
  ret i1 %wraps
}

; check: add i8 %x, %y
; count: 2
define i8 @only_the_sum(i8 %x, i8 %y) {
  %pair = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 %x, i8 %y)
  %sum = extractvalue { i8, i1 } %pair, 0
  ret i8 %sum
}
