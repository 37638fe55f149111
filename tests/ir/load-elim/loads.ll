; args: --passes=load-elim

declare void @unknown()

; check: %v = phi i32
; count: 6
define i32 @on_every_edge(i1 %c, ptr %p, i32 %x) {
entry:
  store i32 %x, ptr %p
  br i1 %c, label %set, label %join
set:
  store i32 7, ptr %p
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; unchanged
define i32 @lost_on_one_edge(i1 %c, ptr %p, i32 %x) {
entry:
  store i32 %x, ptr %p
  br i1 %c, label %call, label %join
call:
  call void @unknown()
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; check: %v = phi i32
; absent: load
define i32 @through_a_phi(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  br label %join
right:
  store i32 2, ptr %q
  br label %join
join:
  %at = phi ptr [ %p, %left ], [ %q, %right ]
  %v = load i32, ptr %at
  ret i32 %v
}

; What the last trip stored is at another address.
; unchanged
define i32 @moving_pointer(ptr %p, ptr %end) {
entry:
  store i32 0, ptr %p
  br label %loop
loop:
  %at = phi ptr [ %p, %entry ], [ %next, %loop ]
  %v = load i32, ptr %at
  store i32 5, ptr %at
  %next = getelementptr i32, ptr %at, i64 1
  %more = icmp ult ptr %next, %end
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %v
}

; check: trunc i64 %x to i16
; absent: load
define i16 @low_part(ptr %p, i64 %x) {
  store i64 %x, ptr %p
  %v = load i16, ptr %p
  ret i16 %v
}

; check: %v.in = phi ptr [ %p, %left ], [ %q, %right ]
; check: %v = load i32, ptr %v.in, align 2
; count: 6
define i32 @one_load_for_two(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load i32, ptr %p, align 4
  br label %join
right:
  %b = load i32, ptr %q, align 2
  br label %join
join:
  %v = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %v
}

; unchanged
define i32 @written_after_the_load(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load i32, ptr %p
  store i32 0, ptr %q
  br label %join
right:
  %b = load i32, ptr %q
  br label %join
join:
  %v = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %v
}

; check: entry:
; check: getelementptr i32, ptr %p, i64 1
; check: load i32
; check: br i1 %c
; count: 8
define i32 @on_every_path(i1 %c, ptr %p) {
entry:
  br i1 %c, label %left, label %join
left:
  %first = getelementptr inbounds i32, ptr %p, i64 1
  %a = load i32, ptr %first
  br label %join
join:
  %sum = phi i32 [ %a, %left ], [ 1, %entry ]
  %again = getelementptr i32, ptr %p, i64 1
  %b = load i32, ptr %again
  %r = mul i32 %sum, %b
  %s = add i32 %r, %b
  ret i32 %s
}

; unchanged
define i32 @not_on_every_path(i8 noundef %which, ptr %p) {
entry:
  switch i8 %which, label %none [ i8 0, label %left  i8 1, label %right ]
left:
  %a = load i32, ptr %p
  ret i32 %a
right:
  %b = load i32, ptr %p
  ret i32 %b
none:
  ret i32 0
}

; check: %least = select i1 %less, i32 %a, i32 %b
; count: 5
define i32 @through_a_select(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %less = icmp slt i32 %a, %b
  %at = select i1 %less, ptr %p, ptr %q
  %least = load i32, ptr %at
  ret i32 %least
}
