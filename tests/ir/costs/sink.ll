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

declare i1 @again()
declare void @observe(i32)

; All trips round a cycle with two entries must see one choice of the `freeze`.
; unchanged
define void @no_freeze_into_a_cycle(i32 %x, i1 %p, i1 %q) {
entry:
  %fr = freeze i32 %x
  br i1 %q, label %go, label %out
go:
  br i1 %p, label %a, label %b
a:
  %ca = call i1 @again()
  br i1 %ca, label %u, label %b
u:
  call void @observe(i32 %fr)
  br label %b
b:
  %cb = call i1 @again()
  br i1 %cb, label %a, label %out
out:
  ret void
}
