; args: --passes=tail-calls
target triple = "x86_64-unknown-linux-gnu"

declare i32 @next(ptr)

; check: tail call i32 @next
define i32 @forwards(ptr %p) {
  %r = call i32 @next(ptr %p)
  ret i32 %r
}

; unchanged
define i32 @passes_a_slot() {
  %slot = alloca i32
  %r = call i32 @next(ptr %slot)
  ret i32 %r
}

; unchanged
define i32 @passes_its_copy(ptr byval(i32) %p) {
  %r = call i32 @next(ptr %p)
  ret i32 %r
}

; unchanged
define i32 @forbidden(ptr %p) {
  %r = notail call i32 @next(ptr %p)
  ret i32 %r
}
