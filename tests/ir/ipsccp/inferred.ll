@limit = internal global i32 64
@cell = global i32 0

define i32 @peek(ptr %p) noinline {
  %v = load i32, ptr %p
  ret i32 %v
}

define linkonce_odr i32 @peek_elsewhere(ptr %p) noinline {
  %v = load i32, ptr %p
  ret i32 %v
}

; The callee only reads and always returns, so the load is known and the unused call goes.
; check: ret i32 %x
; count: 2
define i32 @across_a_reader(ptr %p, i32 %x) {
  store i32 %x, ptr @cell
  %unused = call i32 @peek(ptr %p)
  %v = load i32, ptr @cell
  ret i32 %v
}

; The linker may choose a copy that was optimized less.
; unchanged
define i32 @across_a_replaceable_reader(ptr %p, i32 %x) {
  store i32 %x, ptr @cell
  %unused = call i32 @peek_elsewhere(ptr %p)
  %v = load i32, ptr @cell
  ret i32 %v
}

; check: ret i32 64
; count: 1
define i32 @never_written() {
  %v = load i32, ptr @limit
  ret i32 %v
}
