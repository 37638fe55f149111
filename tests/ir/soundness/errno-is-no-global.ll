; args: --passes=ipsccp
; Leave to write `errno` is no leave to write a global.

@total = global i64 0

; check: store i64 %value, ptr %to
define internal void @put(ptr %to, i64 %value) memory(argmem: write, errnomem: write) {
  store i64 %value, ptr %to
  ret void
}

; unchanged
define void @caller(i64 %value) {
  call void @put(ptr @total, i64 %value)
  ret void
}
