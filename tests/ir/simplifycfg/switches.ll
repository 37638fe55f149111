; args: --passes=simplifycfg

declare void @a()
declare void @b()
declare void @c()

; check: switch i32 %x
; check: i32 3, label %three
; check: i32 8, label %eight
; absent: icmp
define void @chain(i32 %x) {
entry:
  %is3 = icmp eq i32 %x, 3
  br i1 %is3, label %three, label %next
next:
  %not8 = icmp ne i32 %x, 8
  br i1 %not8, label %out, label %eight
three:
  call void @a()
  br label %out
eight:
  call void @b()
  br label %out
out:
  ret void
}

; One block cannot reach a phi with two values, so one edge takes a detour.
; check: switch i32 %x
; check: phi
define i32 @chain_with_differing_values(i32 %x) {
entry:
  %is3 = icmp eq i32 %x, 3
  br i1 %is3, label %out, label %next
next:
  %is8 = icmp eq i32 %x, 8
  br i1 %is8, label %out, label %rest
rest:
  call void @a()
  br label %out
out:
  %r = phi i32 [ 1, %entry ], [ 2, %next ], [ 3, %rest ]
  ret i32 %r
}

; check: switch i8 %x
; count: 4
define void @alternatives(i8 noundef %x) {
entry:
  %space = icmp eq i8 %x, 32
  %shifted = add i8 %x, -9
  %control = icmp ult i8 %shifted, 3
  %blank = select i1 %space, i1 true, i1 %control
  br i1 %blank, label %skip, label %out
skip:
  call void @a()
  br label %out
out:
  ret void
}

; check: switch i8 %x
; check: i8 4, label %first
; check: i8 -1, label %second
; absent: @c
define void @disguised(i8 %x) {
entry:
  %wide = zext i8 %x to i32
  %moved = add i32 %wide, 10
  switch i32 %moved, label %out [ i32 14, label %first
                                  i32 265, label %second
                                  i32 266, label %never ]
first:
  call void @a()
  br label %out
second:
  call void @b()
  br label %out
never:
  call void @c()
  br label %out
out:
  ret void
}

; absent: switch
; absent: @c
define void @dead_default(i32 %x) {
entry:
  %bit = and i32 %x, 4
  switch i32 %bit, label %never [ i32 0, label %out
                                  i32 4, label %set ]
set:
  call void @a()
  br label %out
never:
  call void @c()
  br label %out
out:
  ret void
}

; check: br i1 %c, label %out, label %hit
define void @on_select(i1 %c) {
entry:
  %v = select i1 %c, i32 9, i32 2
  switch i32 %v, label %out [ i32 2, label %hit
                              i32 3, label %hit ]
hit:
  call void @a()
  br label %out
out:
  ret void
}

; check: mul
; absent: switch
define i32 @linear(i8 %x) {
entry:
  switch i8 %x, label %out [ i8 2, label %two
                             i8 3, label %three
                             i8 4, label %four ]
two:
  br label %out
three:
  br label %out
four:
  br label %out
out:
  %r = phi i32 [ 20, %two ], [ 30, %three ], [ 40, %four ], [ -1, %entry ]
  ret i32 %r
}

; check: lshr
; absent: switch
define i8 @packed(i32 %x) {
entry:
  switch i32 %x, label %never [ i32 0, label %out
                                i32 1, label %one
                                i32 2, label %two
                                i32 3, label %three ]
one:
  br label %out
two:
  br label %out
three:
  br label %out
never:
  unreachable
out:
  %r = phi i8 [ 17, %entry ], [ -3, %one ], [ 90, %two ], [ 2, %three ]
  ret i8 %r
}

; check: icmp ult
; absent: switch
define i1 @range(i32 %x) {
entry:
  switch i32 %x, label %no [ i32 5, label %out
                             i32 6, label %out
                             i32 7, label %out ]
no:
  br label %out
out:
  %r = phi i1 [ true, %entry ], [ true, %entry ], [ true, %entry ], [ false, %no ]
  ret i1 %r
}
