; args: --passes=libcalls

@empty = constant [1 x i8] zeroinitializer
@word = constant [2 x i8] c"a\00"
@buffer = global [1 x i8] zeroinitializer

declare i64 @strlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @memcmp(ptr, ptr, i64)

; check: load i8, ptr %s
; absent: @strlen
; unverified: the validator does not know what library functions do
define i1 @has_no_length(ptr %s) {
  %length = call i64 @strlen(ptr %s)
  %r = icmp eq i64 %length, 0
  ret i1 %r
}

; check: load i8, ptr @empty
; check: load i8, ptr %s
; check: sub i32
; unverified: the validator does not know what library functions do
define i32 @against_nothing(ptr %s) {
  %r = call i32 @strcmp(ptr @empty, ptr %s)
  ret i32 %r
}

; check: load i8, ptr %a
; check: zext i8
; absent: @memcmp
; unverified: the validator does not know what library functions do
define i32 @one_byte(ptr %a, ptr %b) {
  %r = call i32 @memcmp(ptr %a, ptr %b, i64 1)
  ret i32 %r
}

; unchanged
define i64 @length_is_needed(ptr %s) {
  %length = call i64 @strlen(ptr %s)
  %is_empty = icmp eq i64 %length, 0
  %r = select i1 %is_empty, i64 1, i64 %length
  ret i64 %r
}

; unchanged
define i32 @more_may_matter(ptr %s) {
  %longer = call i32 @strcmp(ptr %s, ptr @word)
  %written = call i32 @strcmp(ptr %s, ptr @buffer)
  %two = call i32 @memcmp(ptr %s, ptr @word, i64 2)
  %both = or i32 %longer, %written
  %r = or i32 %both, %two
  ret i32 %r
}
