@buf = global [64 x i64] zeroinitializer, align 16
declare noalias ptr @malloc(i64)
declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn

; The second return sees the later store.
; check: store i32 42
; check: load i32, ptr %p
define i32 @main() {
  %p = call noalias ptr @malloc(i64 4)
  store i32 1, ptr %p
  %j = call i32 @_setjmp(ptr @buf) returns_twice
  %first = icmp eq i32 %j, 0
  br i1 %first, label %try, label %catch
try:
  store i32 42, ptr %p
  call void @longjmp(ptr @buf, i32 1)
  unreachable
catch:
  %v = load i32, ptr %p
  ret i32 %v
}
