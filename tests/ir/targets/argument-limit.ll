; args: --passes=argpromotion
target triple = "bpfel"

; Only one of the two pairs fits in the five registers.
; check: @dot(i64 %a.val, i64 %a.val.1, ptr %b, i64 %x, i64 %y)
define internal i64 @dot(ptr %a, ptr %b, i64 %x, i64 %y) {
  %a0 = load i64, ptr %a
  %a.next = getelementptr i8, ptr %a, i64 8
  %a1 = load i64, ptr %a.next
  %b0 = load i64, ptr %b
  %b.next = getelementptr i8, ptr %b, i64 8
  %b1 = load i64, ptr %b.next
  %first = mul i64 %a0, %b0
  %second = mul i64 %a1, %b1
  %sum = add i64 %first, %second
  ret i64 %sum
}

define i64 @entry(ptr %a, ptr %b) {
  %r = call i64 @dot(ptr %a, ptr %b, i64 0, i64 0)
  ret i64 %r
}
