; args: --passes=correlated-propagation

@a = global i8 0

; check: ret i1 false
define i1 @dereferenced(ptr %p) {
  %field = getelementptr inbounds i8, ptr %p, i64 8
  store i8 0, ptr %field
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; unchanged
define i1 @null_is_an_address(ptr %p) null_pointer_is_valid {
  store i8 0, ptr %p
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; unchanged
define i1 @dereferenced_on_one_path(ptr %p, i1 %c) {
  br i1 %c, label %write, label %join
write:
  store i8 0, ptr %p
  br label %join
join:
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; check: ret i1 true
define i1 @each_edge_is_nonnull(ptr %p, ptr nonnull %fallback) {
entry:
  %missing = icmp eq ptr %p, null
  br i1 %missing, label %other, label %join
other:
  br label %join
join:
  %q = phi ptr [ %p, %entry ], [ %fallback, %other ]
  %present = icmp ne ptr %q, null
  ret i1 %present
}

; unchanged
define void @equal_addresses_differ_in_provenance(ptr %p) {
  %same = icmp eq ptr %p, @a
  br i1 %same, label %write, label %done
write:
  store i8 1, ptr %p
  br label %done
done:
  ret void
}
