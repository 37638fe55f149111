; The result of a `callbr` is there on its indirect edges too.
; check: phi i32 [ %r, %entry ]
; unverified: the interpreter cannot run `callbr`
define i32 @f(i32 %x) {
entry:
  %slot = alloca i32
  %r = callbr i32 asm "", "=r,r,!i,!i"(i32 %x) to label %fall [label %jumped, label %join]
fall:
  ret i32 0
jumped:
  store i32 %r, ptr %slot
  %v = load i32, ptr %slot
  %next = add i32 %v, 1
  br label %join
join:
  %all = phi i32 [ %r, %entry ], [ %next, %jumped ]
  ret i32 %all
}
