@result = global i32 0

; check: store i32 %v, ptr %p
define internal void @put(ptr %p, i32 %v) null_pointer_is_valid memory(argmem: write) {
  store i32 %v, ptr %p
  ret void
}

; check: load i32, ptr null
define i32 @written_through_an_argument(i32 %v) null_pointer_is_valid {
  store i32 5, ptr null
  call void @put(ptr null, i32 %v)
  %r = load i32, ptr null
  ret i32 %r
}

; unchanged
define internal i32 @peek(ptr %p) null_pointer_is_valid {
  %v = load i32, ptr %p
  ret i32 %v
}

; check: icmp eq ptr %p, null
define i1 @load_stays_in_the_callee(ptr %p) {
  %v = call i32 @peek(ptr %p)
  store i32 %v, ptr @result
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}

declare void @inspect(ptr dereferenceable(4)) null_pointer_is_valid

; unchanged
define i1 @dereferenceable_for_the_callee(ptr %p) {
  call void @inspect(ptr %p)
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}
