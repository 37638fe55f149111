; args: -O3

; Regrouping the sum through the select would hide the minimum.
; check: @llvm.umin.i32
; absent: select
define i32 @reduced_sum(i32 noundef %x, i32 noundef %y) {
  %a = and i32 %x, 255
  %b = and i32 %y, 255
  %raised = add i32 %b, 251
  %lowered = sub i32 %raised, 1
  %sum = add i32 %a, %lowered
  %over = icmp uge i32 %sum, 251
  %less = sub i32 %sum, 251
  %reduced = select i1 %over, i32 %less, i32 %sum
  ret i32 %reduced
}
