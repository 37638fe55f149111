; args: --passes=libcalls
; A function belongs to the library only with its name, its prototype and its convention.
@word = constant [3 x i8] c"ab\00"
declare i16 @strlen(ptr)
declare fastcc i32 @strcmp(ptr, ptr)
declare ptr @strchr(ptr, i32, ...)
declare ptr @calloc(i64)
declare i32 @free(ptr)
declare i64 @strnlen(ptr, i64)
declare void @release(ptr, i32) allockind("free") "alloc-family"="pool"
declare ptr @obtain(i64, i64 allocalign) allockind("alloc,aligned") "alloc-family"="pool"

; unchanged
define void @other_prototypes(ptr %out) {
  %length = call i16 @strlen(ptr @word)
  store i16 %length, ptr %out
  %order = call fastcc i32 @strcmp(ptr @word, ptr @word)
  %place = call ptr (ptr, i32, ...) @strchr(ptr @word, i32 98)
  %block = call ptr @calloc(i64 8)
  %status = call i32 @free(ptr null)
  call void @release(ptr null, i32 1)
  ret void
}

; check: ret i64 2
; unverified: the validator does not know what library functions do
define i64 @right_prototype() {
  %length = call i64 @strnlen(ptr @word, i64 9)
  ret i64 %length
}

; unchanged
define i64 @refused_by_name() "no-builtin-strnlen" {
  %length = call i64 @strnlen(ptr @word, i64 9)
  ret i64 %length
}

; unchanged
define i1 @alignment_that_must_fail() {
  %block = call ptr @obtain(i64 8, i64 3)
  %failed = icmp eq ptr %block, null
  ret i1 %failed
}
