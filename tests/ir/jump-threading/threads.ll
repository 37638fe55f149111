; args: --passes=jump-threading

declare void @a()
declare void @b()
declare void @c()
declare i32 @fetch()
declare void @work(i32)
declare void @once() noduplicate

; absent: = phi
; absent: icmp
define void @phi_of_constants(i1 %go) {
entry:
  br i1 %go, label %left, label %join
left:
  call void @a()
  br label %join
join:
  %p = phi i32 [ 1, %left ], [ 6, %entry ]
  %low = icmp ult i32 %p, 3
  br i1 %low, label %yes, label %out
yes:
  call void @b()
  br label %out
out:
  ret void
}

; absent: %positive
define void @implied(i32 %x) {
entry:
  %big = icmp sgt i32 %x, 0
  br i1 %big, label %left, label %join
left:
  call void @a()
  br label %join
join:
  %positive = icmp sge i32 %x, 1
  br i1 %positive, label %yes, label %out
yes:
  call void @b()
  br label %out
out:
  ret void
}

; check: store i32 0
; check: br label %out
; check: load
define void @stored_on_edge(i1 %go, ptr %p) {
entry:
  br i1 %go, label %clear, label %other
clear:
  store i32 0, ptr %p
  br label %join
other:
  call void @a()
  br label %join
join:
  %v = load i32, ptr %p
  %set = icmp ne i32 %v, 0
  br i1 %set, label %yes, label %out
yes:
  call void @b()
  br label %out
out:
  ret void
}

; The value that the join passes on meets its copy further down.
; check: label %yes
; check: phi i32
; check: @work
define void @repairs_uses(i1 %go) {
entry:
  br i1 %go, label %ask, label %join
ask:
  %got = call i32 @fetch()
  br label %join
join:
  %p = phi i32 [ %got, %ask ], [ 4, %entry ]
  %set = icmp ne i32 %p, 0
  br i1 %set, label %yes, label %out
yes:
  call void @work(i32 %p)
  br label %out
out:
  ret void
}

; absent: = phi
define void @tests_in_predecessors(i1 %go, i32 %x) {
entry:
  br i1 %go, label %left, label %right
left:
  %got = call i32 @fetch()
  %l = icmp slt i32 %got, 0
  br label %join
right:
  call void @a()
  %r = icmp eq i32 %x, 5
  br label %join
join:
  %p = phi i1 [ %l, %left ], [ %r, %right ]
  br i1 %p, label %yes, label %out
yes:
  call void @b()
  br label %out
out:
  ret void
}

; Only the edge that sets the flag can lead to the inner branch.
; absent: @c(
define void @correlated(i1 %go, i1 %any) {
entry:
  br i1 %go, label %left, label %join
left:
  call void @a()
  br label %join
join:
  %kind = phi i32 [ 0, %entry ], [ 2, %left ]
  %flag = phi i1 [ %any, %entry ], [ true, %left ]
  call void @once()
  %two = icmp eq i32 %kind, 2
  br i1 %two, label %inner, label %out
inner:
  call void @b()
  br i1 %flag, label %out, label %never
never:
  call void @c()
  br label %out
out:
  ret void
}

; unchanged
define void @not_duplicated(i1 %go, i1 %any) {
entry:
  br i1 %go, label %left, label %join
left:
  call void @a()
  br label %join
join:
  %p = phi i1 [ false, %left ], [ %any, %entry ]
  call void @once()
  br i1 %p, label %yes, label %out
yes:
  call void @b()
  br label %out
out:
  ret void
}

; unchanged
define void @too_long_to_copy(i1 %go, i1 %any) {
entry:
  br i1 %go, label %left, label %join
left:
  call void @a()
  br label %join
join:
  %p = phi i1 [ false, %left ], [ %any, %entry ]
  call void @work(i32 1)
  call void @work(i32 2)
  call void @work(i32 3)
  call void @work(i32 4)
  call void @work(i32 5)
  call void @work(i32 6)
  br i1 %p, label %yes, label %out
yes:
  call void @b()
  br label %out
out:
  ret void
}

; Entering at %odd as well would make the loop irreducible.
; unchanged
define void @no_second_entry() {
entry:
  br label %head
head:
  %state = phi i32 [ 1, %entry ], [ %next, %tail ]
  %is.odd = trunc i32 %state to i1
  br i1 %is.odd, label %odd, label %tail
odd:
  call void @a()
  br label %tail
tail:
  %next = call i32 @fetch()
  %done = icmp eq i32 %next, 0
  br i1 %done, label %out, label %head
out:
  ret void
}

; Two freezes of one poison may differ, and the second user must agree with the branch.
; unchanged
define i1 @shared_freeze(i1 %go, i1 %any) {
entry:
  br i1 %go, label %left, label %join
left:
  call void @a()
  br label %join
join:
  %p = phi i1 [ poison, %left ], [ %any, %entry ]
  %firm = freeze i1 %p
  br i1 %firm, label %yes, label %out
yes:
  call void @b()
  br label %out
out:
  ret i1 %firm
}

; A frozen poison may go either way, so it rules out no edge.
; check: @c(
define void @freeze_rules_out_nothing(i1 %go, i1 %any) {
entry:
  br i1 %go, label %left, label %join
left:
  call void @a()
  br label %join
join:
  %gate = phi i1 [ poison, %entry ], [ %any, %left ]
  %flag = phi i1 [ false, %entry ], [ true, %left ]
  call void @once()
  %firm = freeze i1 %gate
  br i1 %firm, label %inner, label %other
other:
  call void @a()
  br i1 %flag, label %out, label %rare
inner:
  call void @b()
  br i1 %flag, label %out, label %rare
rare:
  call void @c()
  br label %out
out:
  ret void
}

; The counter never falls below its start, so the way back leads only to the exit.
; absent: = phi
define void @loop_of_one_trip() {
entry:
  br label %head
head:
  %index = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %index, 1
  br i1 %more, label %body, label %out
body:
  call void @work(i32 %index)
  %next = add nsw i32 %index, 1
  br label %head
out:
  ret void
}
