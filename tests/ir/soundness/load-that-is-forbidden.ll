; args: --passes=simplifycfg
; A load is speculated only where the attributes let the function read that memory.

@byte = global i8 0

; check: phi
define i8 @write_only(i1 %wanted, ptr writeonly dereferenceable(1) %p) {
entry:
  br i1 %wanted, label %read, label %join

read:
  %loaded = load i8, ptr %p
  br label %join

join:
  %result = phi i8 [ 7, %entry ], [ %loaded, %read ]
  ret i8 %result
}

; check: phi
define i8 @no_arguments(i1 %wanted, ptr dereferenceable(1) %p) memory(read, argmem: none) {
entry:
  br i1 %wanted, label %read, label %join

read:
  %loaded = load i8, ptr %p
  br label %join

join:
  %result = phi i8 [ 7, %entry ], [ %loaded, %read ]
  ret i8 %result
}

; check: phi
define i8 @no_memory(i1 %wanted) memory(none) {
entry:
  br i1 %wanted, label %read, label %join

read:
  %loaded = load i8, ptr @byte
  br label %join

join:
  %result = phi i8 [ 7, %entry ], [ %loaded, %read ]
  ret i8 %result
}

; check: phi
define i8 @only_errno(i1 %wanted) memory(errnomem: read) {
entry:
  br i1 %wanted, label %read, label %join

read:
  %loaded = load i8, ptr @byte
  br label %join

join:
  %result = phi i8 [ 7, %entry ], [ %loaded, %read ]
  ret i8 %result
}

; check: select
define i8 @permitted(i1 %wanted, ptr dereferenceable(1) %p) memory(argmem: read) {
entry:
  br i1 %wanted, label %read, label %join

read:
  %loaded = load i8, ptr %p
  br label %join

join:
  %result = phi i8 [ 7, %entry ], [ %loaded, %read ]
  ret i8 %result
}
