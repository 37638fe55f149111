; args: --passes=preserve-registers
target triple = "x86_64-unknown-linux-gnu"

declare void @use(ptr)

; check: preserve_mostcc
define internal void @often(ptr %p) minsize nounwind {
  call void @use(ptr %p)
  store i8 0, ptr %p
  ret void
}

; unchanged
define internal void @seldom(ptr %p) minsize nounwind {
  call void @use(ptr %p)
  store i8 0, ptr %p
  ret void
}

; unchanged
define internal void @may_unwind(ptr %p) minsize {
  call void @use(ptr %p)
  store i8 0, ptr %p
  ret void
}

; unchanged
define internal void @for_speed(ptr %p) nounwind {
  call void @use(ptr %p)
  store i8 0, ptr %p
  ret void
}

; check: call preserve_mostcc void @often
; check: call void @seldom
define void @caller(ptr %p) minsize {
  call void @often(ptr %p)
  call void @often(ptr %p)
  call void @often(ptr %p)
  call void @often(ptr %p)
  call void @often(ptr %p)
  call void @often(ptr %p)
  call void @often(ptr %p)
  call void @often(ptr %p)
  call void @often(ptr %p)
  call void @seldom(ptr %p)
  call void @seldom(ptr %p)
  call void @may_unwind(ptr %p)
  call void @may_unwind(ptr %p)
  call void @may_unwind(ptr %p)
  call void @may_unwind(ptr %p)
  call void @may_unwind(ptr %p)
  call void @may_unwind(ptr %p)
  call void @may_unwind(ptr %p)
  call void @may_unwind(ptr %p)
  call void @may_unwind(ptr %p)
  call void @for_speed(ptr %p)
  call void @for_speed(ptr %p)
  call void @for_speed(ptr %p)
  call void @for_speed(ptr %p)
  call void @for_speed(ptr %p)
  call void @for_speed(ptr %p)
  call void @for_speed(ptr %p)
  call void @for_speed(ptr %p)
  call void @for_speed(ptr %p)
  ret void
}
