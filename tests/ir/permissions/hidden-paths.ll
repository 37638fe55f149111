declare i32 @sigsetjmp(ptr, i32)
declare void @publish(ptr)
declare void @work()
declare void @jump() noreturn memory(inaccessiblemem: readwrite)
declare i32 @mark() returns_twice nounwind willreturn memory(none)

; The slot is published on the first return, and `@work` may write it on the second.
; check: load i32, ptr %slot
define i32 @captured_later_in_the_graph(ptr %state) {
entry:
  %slot = alloca i32
  %pass = call i32 @sigsetjmp(ptr %state, i32 0)
  %is_second = icmp ne i32 %pass, 0
  br i1 %is_second, label %second, label %first
first:
  call void @publish(ptr %slot)
  ret i32 0
second:
  store i32 4, ptr %slot
  call void @work()
  %v = load i32, ptr %slot
  ret i32 %v
}

; check: store i32 8, ptr %slot
define void @read_after_the_jump() {
entry:
  %slot = alloca i32
  %pass = call i32 @mark()
  call void @publish(ptr %slot)
  store i32 8, ptr %slot
  call void @jump()
  unreachable
}
