; args: --passes=repeat(saturate)
; An identity may not add poison, a trap or a use of undef.

declare void @keep(i32)

; check: select i1 %a, i1 %b, i1 false
define i1 @guard_stays(i1 %a, i1 %b) {
  %both = select i1 %a, i1 %b, i1 false
  ret i1 %both
}

; check: and i1
define i1 @guard_of_a_defined_value_goes(i1 %a, i1 noundef %b) {
  %both = select i1 %a, i1 %b, i1 false
  ret i1 %both
}

; check: or i1
define i1 @guard_goes_when_poison_gets_through_anyway(i32 %x, i32 noundef %n) {
  %small = icmp slt i32 %x, %n
  %seven = icmp eq i32 %x, 7
  %either = select i1 %small, i1 true, i1 %seven
  ret i1 %either
}

; check: mul i32 %x, %y
; count: 4
define i32 @twins_keep_common_flags(i32 %x, i32 %y) {
  %promised = mul nsw i32 %x, %y
  call void @keep(i32 %promised)
  %plain = mul i32 %y, %x
  call void @keep(i32 %plain)
  ret i32 %plain
}

; check: shl i32 %x, 2
; count: 3
define i32 @reuse_drops_the_flag(i32 %x) {
  %promised = shl nuw i32 %x, 2
  call void @keep(i32 %promised)
  %plain = mul i32 %x, 4
  ret i32 %plain
}

; absent: add
define i32 @doubling_uses_its_operand_once(i32 %x) {
  %twice = mul i32 %x, 2
  ret i32 %twice
}

; check: fadd float
; count: 2
define float @inexact_twin(float %x) {
  %loose = fadd nsz float %x, 1.0
  %exact = fadd float %x, 1.0
  ret float %exact
}

; check: udiv i32 %x, %d
; check: udiv i32 %x, %d
define i32 @division_stays_behind_its_guards(i32 %x, i32 %d, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = udiv i32 %x, %d
  call void @keep(i32 %l)
  ret i32 0
right:
  %r = udiv i32 %x, %d
  ret i32 %r
}

; check: ret <2 x i8> %v
define <2 x i8> @poison_lane_of_a_constant(<2 x i8> %v) {
  %same = and <2 x i8> %v, <i8 -1, i8 poison>
  ret <2 x i8> %same
}

; check: <i8 4, i8 7>
; count: 2
define <2 x i8> @lanes_that_differ(<2 x i8> %v) {
  %a = add <2 x i8> %v, <i8 1, i8 2>
  %b = add <2 x i8> %a, <i8 3, i8 5>
  ret <2 x i8> %b
}

; check: ret i32 poison
define i32 @poison_spreads_in_one_walk(i32 %x) {
  %a = add i32 %x, poison
  %b = mul i32 %a, %x
  %c = xor i32 %b, 5
  ret i32 %c
}
