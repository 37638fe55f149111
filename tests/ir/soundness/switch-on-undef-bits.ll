; args: --passes=simplifycfg,mem2reg
declare void @a()
declare void @b()

; Both comparisons are false whatever the low bits are, but a switch on those is undefined.
; check: freeze i8 %x
; check: switch
define void @chain(i8 %bits) {
entry:
  %x = or i8 %bits, 16
  %is_one = icmp eq i8 %x, 1
  br i1 %is_one, label %one, label %next
next:
  %is_two = icmp eq i8 %x, 2
  br i1 %is_two, label %two, label %out
one:
  call void @a()
  unreachable
two:
  call void @b()
  br label %out
out:
  ret void
}

; check: switch i8 %clamped
define void @guard(i8 %x) {
entry:
  %is_small = icmp ult i8 %x, 8
  %clamped = select i1 %is_small, i8 %x, i8 9
  switch i8 %clamped, label %out [
    i8 1, label %one
    i8 2, label %two
  ]
one:
  call void @a()
  unreachable
two:
  call void @b()
  br label %out
out:
  ret void
}

; The bytes of `%x` are all clear or all set, and must stay so when they are taken apart.
; check: freeze i16 %x
define i16 @pieces(i1 %c, ptr %out) {
  %slot = alloca i16
  %x = sext i1 %c to i16
  store i16 %x, ptr %slot
  %low = load i8, ptr %slot
  store i8 %low, ptr %out
  %whole = load i16, ptr %slot
  ret i16 %whole
}
