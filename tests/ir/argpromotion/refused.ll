; args: --passes=argpromotion

@table = global ptr @in_a_table
@counter = global i32 0

declare void @may_exit() memory(none)

; unchanged
define internal i32 @in_a_table(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

; unchanged
define internal i32 @variadic(ptr %p, ...) {
  %v = load i32, ptr %p
  ret i32 %v
}

; unchanged
define internal i32 @tail_called(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

; unchanged
define i32 @tail_caller(ptr %p) {
  %v = musttail call i32 @tail_called(ptr %p)
  ret i32 %v
}

; unchanged
define internal i32 @may_not_get_there(ptr %p) {
  call void @may_exit()
  %v = load i32, ptr %p
  ret i32 %v
}

; unchanged
define internal i32 @written_first(ptr %p, ptr %q) {
  store i32 1, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

; Each level sees what the one above has stored.
; unchanged
define internal i32 @counts_down(ptr %p) {
entry:
  %v = load i32, ptr %p
  %stop = icmp slt i32 %v, 1
  br i1 %stop, label %last, label %more
last:
  ret i32 %v
more:
  %less = sub i32 %v, 1
  store i32 %less, ptr @counter
  %r = call i32 @counts_down(ptr %p)
  ret i32 %r
}

; Promotion would walk down the list for ever.
; unchanged
define internal void @follows(ptr %node) {
  %next = load ptr, ptr %node
  call void @follows(ptr %next)
  ret void
}

; unchanged
define internal i32 @polls(ptr %p) {
  %v = load volatile i32, ptr %p
  ret i32 %v
}

; unchanged
define void @caller(ptr %p) {
  %slot = alloca i32
  %a = call i32 @in_a_table(ptr %p)
  %b = call i32 (ptr, ...) @variadic(ptr %p, i32 1)
  %c = call i32 @may_not_get_there(ptr %p)
  %d = call i32 @written_first(ptr %slot, ptr %slot)
  %e = call i32 @counts_down(ptr @counter)
  %f = call i32 @polls(ptr %p)
  call void @follows(ptr %p)
  ret void
}
