; The second store writes the same bits, but gives them the type that is loaded.
; check: %b = load
define i64 @f(ptr %p, ptr %q, i64 %x) noinline {
  %a = load i64, ptr %q, !tbaa !3
  store i64 %x, ptr %p, !tbaa !4
  store i64 %x, ptr %p, !tbaa !3
  %b = load i64, ptr %q, !tbaa !3
  %r = sub i64 %b, %a
  ret i64 %r
}

@g = global i64 0
define i32 @main() {
  %r = call i64 @f(ptr @g, ptr @g, i64 42)
  %t = trunc i64 %r to i32
  ret i32 %t
}

!0 = !{!"root"}

!1 = !{!"long", !0, i64 0}

!2 = !{!"long long", !0, i64 0}

!3 = !{!1, !1, i64 0}

!4 = !{!2, !2, i64 0}
