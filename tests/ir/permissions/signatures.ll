; args: --passes=argpromotion,ipsccp

; unchanged
define internal ghccc i32 @fixed_registers(ptr %p, i32 %unused) {
  %v = load i32, ptr %p
  ret i32 %v
}

; unchanged
define internal void @broker(i32 %unused, ptr %callee) !callback !0 {
  call void %callee()
  ret void
}

; unchanged
define i32 @replaced_on_loading() "loader-replaceable" {
  ret i32 1
}

; unchanged
define internal i32 @after_a_bundle(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

; unchanged
define internal i32 @unwatched(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

; unchanged
define i32 @caller(ptr %p, i32 %x) sanitize_address {
  %a = call ghccc i32 @fixed_registers(ptr %p, i32 %x)
  call void @broker(i32 %x, ptr %p)
  %b = call i32 @replaced_on_loading()
  %c = call i32 @unwatched(ptr %p)
  ret i32 %b
}

; unchanged
define i32 @bundling_caller(ptr %p) {
  %v = call i32 @after_a_bundle(ptr %p) [ "made-up"() ]
  ret i32 %v
}

!0 = !{!1}
!1 = !{i64 1, i1 false}
