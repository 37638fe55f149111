; args: --passes=repeat(saturate)

declare void @keep(i32)

; What a front end makes of `__builtin_expect(!!x, 0)`.
; check: icmp eq i32 %x, 0
; count: 2
define i1 @boolean_round_trips(i32 %x) {
  %set = icmp ne i32 %x, 0
  %clear = xor i1 %set, true
  %int = zext i1 %clear to i32
  %again = icmp ne i32 %int, 0
  %long = select i1 %again, i64 7, i64 0
  %result = icmp ne i64 %long, 0
  ret i1 %result
}

; check: icmp sgt i32 %step, 0
; count: 2
define i1 @either_side_of_a_point(i32 %point, i32 %step) {
  %below = sub nsw i32 %point, %step
  %above = add nsw i32 %point, %step
  %result = icmp slt i32 %below, %above
  ret i1 %result
}

; Without the flags either side may wrap.
; unchanged
define i1 @either_side_may_wrap(i32 %point, i32 %step) {
  %below = sub i32 %point, %step
  %above = add i32 %point, %step
  %result = icmp slt i32 %below, %above
  ret i1 %result
}

; count: 3
define i8 @selects_with_one_arm_in_common(i32 %n, i8 %a, i8 %b) {
  %small = icmp ult i32 %n, 8
  %inner = select i1 %small, i8 %a, i8 %b
  %last = icmp eq i32 %n, 7
  %outer = select i1 %last, i8 %b, i8 %inner
  ret i8 %outer
}

; check: @llvm.usub.sat.i16(i16 %a, i16 %b)
; count: 2
define i16 @difference_or_zero(i16 %a, i16 %b) {
  %more = icmp ugt i16 %a, %b
  %difference = sub i16 %a, %b
  %result = select i1 %more, i16 %difference, i16 0
  ret i16 %result
}

; check: icmp ugt i64 %count, 384307168202282325
; count: 2
define i1 @too_many_bytes(i64 %count) {
  %checked = call { i64, i1 } @llvm.umul.with.overflow.i64(i64 %count, i64 24)
  %bytes = extractvalue { i64, i1 } %checked, 0
  %wraps = extractvalue { i64, i1 } %checked, 1
  %large = icmp ugt i64 %bytes, 9223372036854775800
  %result = or i1 %wraps, %large
  ret i1 %result
}

; No rule spells this; `smaller-term` finds it.
; check: @llvm.umin.i8(i8 %x, i8 15)
; count: 2
define i8 @clamp_by_mask(i8 %x) {
  %high = and i8 %x, -16
  %fits = icmp eq i8 %high, 0
  %low = and i8 %x, 15
  %result = select i1 %fits, i8 %low, i8 15
  ret i8 %result
}

; check: icmp uge i64 %a, %b
; count: 2
define i1 @not_less(i64 %a, i64 %b) {
  %order = call i8 @llvm.ucmp.i8.i64(i64 %a, i64 %b)
  %result = icmp ne i8 %order, -1
  ret i1 %result
}

; The rule's result has its constant first.
; check: icmp sgt i32 %used, 99
define i1 @less_than_one_left(i32 %used) {
  %left = sub nsw i32 100, %used
  %full = icmp slt i32 %left, 1
  ret i1 %full
}
