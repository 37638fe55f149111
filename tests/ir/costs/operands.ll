; Folds that only the prices of operands decide.
target triple = "x86_64-unknown-linux-gnu"

@hooks = global [2 x ptr] zeroinitializer

; absent: ucmp
define i8 @ordering_is_only_tested(i32 %x, i32 %y) {
  %order = call i8 @llvm.ucmp.i8.i32(i32 %x, i32 %y)
  %is_equal = icmp eq i8 %order, 0
  %is_less = lshr i8 %order, 7
  %r = select i1 %is_equal, i8 2, i8 %is_less
  ret i8 %r
}

; check: and i8 %x, 6
define i1 @mask_sets_the_flags(i8 %x) {
  %age = and i8 %x, 7
  %r = icmp ugt i8 %age, 1
  ret i1 %r
}

; check: lshr i64 %x, 7
; check: and i64 %x, 15
define i64 @dividend_is_positive_here(i64 %x, ptr %rest) {
entry:
  %is_positive = icmp sgt i64 %x, 0
  br i1 %is_positive, label %divide, label %done
divide:
  %quotient = sdiv i64 %x, 128
  %remainder = srem i64 %x, 16
  store i64 %remainder, ptr %rest
  ret i64 %quotient
done:
  ret i64 0
}

; absent: phi
define ptr @globals_stay_in_their_loads(i1 %c) {
entry:
  br i1 %c, label %first, label %second
first:
  call void @prepare()
  %a = load ptr, ptr @hooks
  ret ptr %a
second:
  call void @resume()
  %b = load ptr, ptr getelementptr (i8, ptr @hooks, i64 8)
  ret ptr %b
}

declare void @prepare()
declare void @resume()
