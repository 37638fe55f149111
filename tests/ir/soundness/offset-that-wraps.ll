; args: --passes=saturate
target datalayout = "p:32:32"

; Both offsets are 8, but the first is poison.
; check: store i8 1, ptr %b
define void @f(ptr noundef %p, i1 noundef %c) {
  %a = getelementptr inbounds i32, ptr %p, i32 1073741826
  %s = select i1 %c, ptr %a, ptr %p
  store i8 0, ptr %s
  %b = getelementptr inbounds i8, ptr %p, i32 8
  store i8 1, ptr %b
  ret void
}
