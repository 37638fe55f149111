; Each store goes through a pointer that turns out to be the slot, after a load in the loop has asked about it.

; absent: ret i8 -1
; absent: undef
define i8 @through_select(ptr %other, i1 %again) {
entry:
  %slot = alloca i8
  br label %loop
loop:
  %seen = load i8, ptr %other
  %either = select i1 false, ptr null, ptr %slot
  store i8 4, ptr %either
  br i1 %again, label %loop, label %done
done:
  %stored = load i8, ptr %slot
  %both = or i8 %stored, %seen
  ret i8 %both
}

; absent: undef
; check: add i8 %seen, 4
define i8 @through_aggregate(ptr %other, i1 %again) {
entry:
  %slot = alloca i8
  br label %loop
loop:
  %seen = load i8, ptr %other
  %boxed = insertvalue { ptr } poison, ptr %slot, 0
  %unboxed = extractvalue { ptr } %boxed, 0
  store i8 4, ptr %unboxed
  br i1 %again, label %loop, label %done
done:
  %stored = load i8, ptr %slot
  %both = add i8 %stored, %seen
  ret i8 %both
}
