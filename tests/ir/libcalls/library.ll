; args: --passes=libcalls

@word = constant [7 x i8] c"banana\00"
@ban = constant [4 x i8] c"ban\00"
@unended = constant [2 x i8] c"no"
@buffer = global [7 x i8] c"banana\00"

declare i64 @strlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare ptr @strrchr(ptr, i32)
declare ptr @memchr(ptr, i32, i64)
declare i64 @strspn(ptr, ptr)
declare ptr @strstr(ptr, ptr)
declare noalias ptr @malloc(i64)
declare void @free(ptr)
declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1)
declare void @show(...)

; check: getelementptr inbounds i8, ptr @word, i64 4
; check: @show(i64 4, i32 1, i32 0, ptr %
; check: ptr null, i64 6, ptr null, i64 5)
; unverified: the validator does not know what library functions do
define void @constants() {
  %tail = getelementptr i8, ptr @word, i64 2
  %length = call i64 @strlen(ptr %tail)
  %order = call i32 @strcmp(ptr @word, ptr @ban)
  %prefix = call i32 @strncmp(ptr @word, ptr @ban, i64 3)
  %last = call ptr @strrchr(ptr @word, i32 110)
  %early = call ptr @memchr(ptr @word, i32 110, i64 2)
  %span = call i64 @strspn(ptr @word, ptr @ban)
  %inside = call ptr @strstr(ptr @ban, ptr @word)
  %room = call i64 @llvm.objectsize.i64.p0(ptr %tail, i1 false, i1 true, i1 false)
  call void (...) @show(i64 %length, i32 %order, i32 %prefix, ptr %last, ptr %early, i64 %span, ptr %inside, i64 %room)
  ret void
}

; unchanged
define void @not_known() {
  %written = call i64 @strlen(ptr @buffer)
  %open = call i64 @strlen(ptr @unended)
  %own = call i64 @strlen(ptr @word) nobuiltin
  call void (...) @show(i64 %written, i64 %open, i64 %own)
  ret void
}

; check: ret i1 false
; count: 1
; unverified: the validator does not know what library functions do
define i1 @never_read() {
  %p = call ptr @malloc(i64 8)
  %failed = icmp eq ptr %p, null
  %at = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %at
  call void @free(ptr %p)
  call void @free(ptr null)
  ret i1 %failed
}

; unchanged
define void @shown() {
  %p = call ptr @malloc(i64 8)
  call void (...) @show(ptr %p)
  call void @free(ptr %p)
  ret void
}
