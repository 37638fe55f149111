; args: --passes=repeat(saturate)

declare void @keep(i32)

; check: ret i32 0
define i32 @known_bits(i32 %x) {
  %high = shl i32 %x, 8
  %low = and i32 %high, 200
  ret i32 %low
}

; check: xor i32
; count: 2
define i32 @truth_table(i32 %a, i32 %b) {
  %any = or i32 %a, %b
  %both = and i32 %a, %b
  %not.both = xor i32 %both, -1
  %one = and i32 %any, %not.both
  ret i32 %one
}

; absent: 4096
; absent: nuw
define i32 @undemanded(i32 %x, i32 %y) {
  %marked = or i32 %x, 4096
  %sum = add nuw i32 %marked, %y
  %byte = and i32 %sum, 255
  ret i32 %byte
}

; check: mul i8 %b, %a
; count: 3
define i8 @narrowed(i8 %a, i8 %b) {
  %wide.a = zext i8 %a to i32
  %wide.b = sext i8 %b to i32
  %product = mul i32 %wide.a, %wide.b
  %next = add i32 %product, 3
  %low = trunc i32 %next to i8
  ret i8 %low
}

; check: add i8 %c, -97
; check: icmp ult i8
; count: 3
define i1 @interval(i8 %c) {
  %wide = zext i8 %c to i32
  %from = icmp sge i32 %wide, 97
  %to = icmp sle i32 %wide, 122
  %lower = select i1 %from, i1 %to, i1 false
  ret i1 %lower
}

; check: add i32 %a, %z
; check: ret
; count: 3
define i32 @arm_knows_its_condition(i1 %c, i32 %a, i32 %b, i32 %z) {
  %inner = select i1 %c, i32 %a, i32 %b
  %sum = add i32 %inner, %z
  %outer = select i1 %c, i32 %sum, i32 9
  ret i32 %outer
}

; check: ret i1 false
define i1 @overflow_that_cannot_happen(i8 %a, i8 %b) {
  %wide.a = zext i8 %a to i32
  %wide.b = zext i8 %b to i32
  %checked = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %wide.a, i32 %wide.b)
  %overflow = extractvalue { i32, i1 } %checked, 1
  ret i1 %overflow
}

declare { i32, i1 } @llvm.umul.with.overflow.i32(i32, i32)
