; args: --passes=simplifycfg,load-elim,dse
declare void @use(ptr)
declare void @a()
declare void @b()

; The later store hands on provenance, which the earlier one promises not to.
; absent: !captures
define void @store_that_captures_more(ptr %p, ptr %cell) {
  store ptr %p, ptr %cell, !captures !0
  store ptr %p, ptr %cell
  call void @use(ptr %cell)
  ret void
}

; check: phi float
; absent: !nofpclass
; absent: !made.up
define float @load_that_serves_another(ptr %p, i1 %c) {
entry:
  br i1 %c, label %early, label %written
early:
  %first = load float, ptr %p, !nofpclass !1, !made.up !2
  call void @a() memory(inaccessiblemem: write)
  br label %join
written:
  store float 1.0, ptr %p
  br label %join
join:
  %second = load float, ptr %p
  ret float %second
}

; A breach is undefined at the first load already.
; check: !range
; check: phi i8
define i8 @defined_load_keeps_its_range(ptr %p, i1 %c) {
entry:
  br i1 %c, label %early, label %written
early:
  %first = load i8, ptr %p, !range !3, !noundef !2
  call void @a() memory(inaccessiblemem: write)
  br label %join
written:
  store i8 9, ptr %p
  br label %join
join:
  %second = load i8, ptr %p
  ret i8 %second
}

; check: !range
; check: select
; absent: !noundef
; absent: !made.up
define i8 @speculated_load(ptr dereferenceable(1) %p, i1 %c) {
entry:
  br i1 %c, label %arm, label %join
arm:
  %v = load i8, ptr %p, !range !3, !noundef !2, !made.up !2
  br label %join
join:
  %r = phi i8 [ %v, %arm ], [ 0, %entry ]
  ret i8 %r
}

; The two ranges are one node to LLVM.
; check: load i8, ptr %p, !range !3
; check: br i1
define void @merged_loads_share_equal_nodes(ptr %p, ptr %q, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %x = load i8, ptr %p, !range !3
  call void @a()
  store i8 %x, ptr %q
  ret void
right:
  %y = load i8, ptr %p, !range !4
  store i8 %y, ptr %q
  call void @b()
  ret void
}

!0 = !{!"address"}
!1 = !{i32 3}
!2 = !{}
!3 = !{i8 0, i8 4}
!4 = !{i8 0, i8 4}
