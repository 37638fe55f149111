; One function for each of the four things that eqopt grew from.

; Regrouping: (x*3 + y + 4) + (x*5 - y) is x*8 + 4.
define i32 @regroup(i32 %x, i32 %y) {
  %three = mul i32 %x, 3
  %left = add i32 %three, %y
  %shifted = add i32 %left, 4
  %five = mul i32 %x, 5
  %right = sub i32 %five, %y
  %sum = add i32 %shifted, %right
  ret i32 %sum
}

; A float that goes round a loop as an integer.
define float @halve(float %x, i32 %times) {
entry:
  %start = bitcast float %x to i32
  br label %loop

loop:
  %bits = phi i32 [ %start, %entry ], [ %half.bits, %loop ]
  %left = phi i32 [ %times, %entry ], [ %fewer, %loop ]
  %value = bitcast i32 %bits to float
  %half = fmul float %value, 5.000000e-01
  %half.bits = bitcast float %half to i32
  %fewer = add i32 %left, -1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %exit, label %loop

exit:
  %result = bitcast i32 %half.bits to float
  ret float %result
}

; A branch that the path to it decides.
define void @route(i1 %failed) {
entry:
  br i1 %failed, label %log, label %test

log:
  call void @complain()
  br label %test

test:
  %status = phi i32 [ -1, %log ], [ 0, %entry ]
  %fine = icmp eq i32 %status, 0
  br i1 %fine, label %proceed, label %exit

proceed:
  call void @proceed()
  br label %exit

exit:
  ret void
}

; A pointer that is only read through.
define internal i32 @square(ptr %p) {
  %v = load i32, ptr %p, align 4
  %square = mul i32 %v, %v
  ret i32 %square
}

define i32 @area(i32 %side) {
  %slot = alloca i32, align 4
  store i32 %side, ptr %slot, align 4
  %area = call i32 @square(ptr %slot)
  ret i32 %area
}

declare void @complain()
declare void @proceed()
