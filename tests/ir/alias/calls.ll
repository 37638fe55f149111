; args: --passes=saturate

declare i64 @length(ptr) nounwind willreturn memory(read)
declare i64 @hash(i64) memory(none)
declare void @tick() memory(inaccessiblemem: readwrite)
declare void @use(i64, i64, i64)

; check: %c = call
; check: @use(i64 %a, i64 %a, i64 %c)
define void @query_repeats_until_any_write(ptr %s) {
  %a = call i64 @length(ptr %s)
  %b = call i64 @length(ptr %s)
  call void @tick()
  %c = call i64 @length(ptr %s)
  call void @use(i64 %a, i64 %b, i64 %c)
  ret void
}

; The first call has come back, so the second would too.
; check: @use(i64 %a, i64 %a, i64 %x)
define void @pure_call_repeats_across_writes(i64 %x) {
  %a = call i64 @hash(i64 %x)
  call void @tick()
  %b = call i64 @hash(i64 %x)
  call void @use(i64 %a, i64 %b, i64 %x)
  ret void
}
