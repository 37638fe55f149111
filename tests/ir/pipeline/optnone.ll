; unchanged
define i32 @refuses(ptr %p) noinline optnone {
  %v = call i32 @reads(ptr %p)
  %same = add i32 %v, 0
  ret i32 %same
}

; Its caller cannot be edited, so it keeps its signature.
; check: @reads(ptr %p)
define internal i32 @reads(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
