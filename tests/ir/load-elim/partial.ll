; args: --passes=load-elim
target triple = "x86_64-unknown-linux-gnu"

declare void @change()
declare void @may_not_return() memory(none)

; check: load
; check: phi i32
define i32 @moves_to_the_rare_edge(ptr %p, i32 %x, i1 %c) {
entry:
  br i1 %c, label %rare, label %usual, !prof !0
usual:
  store i32 %x, ptr %p
  br label %join
rare:
  call void @change()
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; unchanged
define i32 @may_never_be_reached(ptr %p, i32 %x, i1 %c) {
entry:
  br i1 %c, label %rare, label %usual, !prof !0
usual:
  store i32 %x, ptr %p
  br label %join
rare:
  call void @change()
  br label %join
join:
  call void @may_not_return()
  %v = load i32, ptr %p
  ret i32 %v
}

!0 = !{!"branch_weights", i32 1, i32 100}
