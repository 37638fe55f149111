; args: --passes=sink
target triple = "x86_64-unknown-linux-gnu"

; check: needed:
; check: load
define i32 @to_its_user(ptr %p, ptr %q, i32 %x, i1 %c) {
entry:
  %v = load i32, ptr %p
  br i1 %c, label %needed, label %not
needed:
  %sum = add i32 %x, %v
  ret i32 %sum
not:
  ret i32 0
}

; unchanged
define i32 @not_past_a_store(ptr %p, ptr %q, i32 %x, i1 %c) {
entry:
  %v = load i32, ptr %p
  store i32 0, ptr %q
  br i1 %c, label %needed, label %not
needed:
  %sum = add i32 %x, %v
  ret i32 %sum
not:
  ret i32 0
}

; unchanged
define void @not_into_a_loop(ptr %p, i32 %x, i32 %n) {
entry:
  %square = mul i32 %x, %x
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %square, ptr %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
