; args: --passes=simplifycfg

; check: select i1 %c, i32 %sum, i32 %product
; count: 4
define i32 @diamond(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %sum = add nsw i32 %x, %y
  br label %out
no:
  %product = mul i32 %x, %y
  br label %out
out:
  %r = phi i32 [ %sum, %yes ], [ %product, %no ]
  ret i32 %r
}

; count: 2
define i32 @two_returns(i1 %c, i32 %x) {
entry:
  br i1 %c, label %yes, label %no
yes:
  ret i32 %x
no:
  ret i32 4
}

; check: select
; absent: !noundef
define i32 @safe_load(i1 %c, ptr align 4 dereferenceable(4) %p) {
entry:
  br i1 %c, label %read, label %out
read:
  %v = load i32, ptr %p, align 4, !noundef !{}
  br label %out
out:
  %r = phi i32 [ %v, %read ], [ 0, %entry ]
  ret i32 %r
}

; unchanged
define i32 @unsafe_load(i1 %c, ptr %p) {
entry:
  br i1 %c, label %read, label %out
read:
  %v = load i32, ptr %p, align 4
  br label %out
out:
  %r = phi i32 [ %v, %read ], [ 0, %entry ]
  ret i32 %r
}

; unchanged
define i32 @guarded_division(i32 %x, i32 %y) {
entry:
  %zero = icmp eq i32 %y, 0
  br i1 %zero, label %out, label %divide
divide:
  %q = udiv i32 %x, %y
  br label %out
out:
  %r = phi i32 [ %q, %divide ], [ 0, %entry ]
  ret i32 %r
}

; unchanged
define i32 @predictable(i1 %c, i32 %x) {
entry:
  br i1 %c, label %rare, label %out, !prof !{!"branch_weights", i32 1, i32 2000}
rare:
  %square = mul i32 %x, %x
  br label %out
out:
  %r = phi i32 [ %square, %rare ], [ %x, %entry ]
  ret i32 %r
}
