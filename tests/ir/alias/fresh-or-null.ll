declare ptr @allocate()

; check: ret i32 1
define i32 @null_is_no_object(ptr %p, i1 %c) {
entry:
  br i1 %c, label %some, label %join
some:
  %fresh = call noalias ptr @allocate()
  br label %join
join:
  %buffer = phi ptr [ %fresh, %some ], [ null, %entry ]
  store i32 1, ptr %p
  store i32 2, ptr %buffer
  %v = load i32, ptr %p
  ret i32 %v
}

; check: load
define i32 @null_is_valid(ptr %p, i1 %c) null_pointer_is_valid {
entry:
  br i1 %c, label %some, label %join
some:
  %fresh = call noalias ptr @allocate()
  br label %join
join:
  %buffer = phi ptr [ %fresh, %some ], [ null, %entry ]
  store i32 1, ptr %p
  store i32 2, ptr %buffer
  %v = load i32, ptr %p
  ret i32 %v
}
