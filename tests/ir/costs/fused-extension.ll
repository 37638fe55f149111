; args: --passes=simplifycfg
; An extension is free only beside its load, and the rules would move it back there.
target triple = "x86_64-unknown-linux-gnu"

; unchanged
define i64 @loads_stay_behind(ptr %p, ptr %q, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load i8, ptr %p
  store i8 0, ptr %p
  %wide_a = zext i8 %a to i64
  br label %join
right:
  %b = load i8, ptr %q
  store i32 0, ptr %q
  %wide_b = zext i8 %b to i64
  br label %join
join:
  %r = phi i64 [ %wide_a, %left ], [ %wide_b, %right ]
  ret i64 %r
}

; check: load i8
; check: zext i8
; check: br i1 %c
define void @load_rises_with_its_extension(ptr %p, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load i8, ptr %p
  %wide_a = zext i8 %a to i32
  call void @one(i32 %wide_a)
  ret void
right:
  %b = load i8, ptr %p
  %wide_b = zext i8 %b to i32
  call void @other(i32 %wide_b)
  ret void
}

declare void @one(i32)
declare void @other(i32)
