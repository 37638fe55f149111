; args: --passes=repeat(saturate)

declare i1 @more()

; absent: = bitcast
define float @web_of_two_loops(float %start) {
entry:
  %bits = bitcast float %start to i32
  br label %outer
outer:
  %o = phi i32 [ %bits, %entry ], [ %i, %latch ]
  br label %inner
inner:
  %i = phi i32 [ %o, %outer ], [ %next.bits, %inner ]
  %value = bitcast i32 %i to float
  %next = fmul float %value, 3.0
  %next.bits = bitcast float %next to i32
  %stay = call i1 @more()
  br i1 %stay, label %inner, label %latch
latch:
  %again = call i1 @more()
  br i1 %again, label %outer, label %done
done:
  %result = bitcast i32 %o to float
  ret float %result
}

; check: load double, ptr %p, align 4
; check: store double
; absent: = bitcast
define double @memory_follows(i1 %c, ptr %p, ptr %out, double %d) {
entry:
  %given = bitcast double %d to i64
  br i1 %c, label %read, label %join
read:
  %loaded = load i64, ptr %p
  br label %join
join:
  %bits = phi i64 [ %given, %entry ], [ %loaded, %read ]
  store i64 %bits, ptr %out
  %value = bitcast i64 %bits to double
  ret double %value
}

; One poison lane would spoil the other in an i32.
; check: phi <2 x i16>
define <2 x i16> @lanes_stay_apart(i1 %c, i1 %d, <2 x i16> %v, i32 %a, i32 %b) {
entry:
  br i1 %c, label %first, label %other
other:
  br i1 %d, label %second, label %join
first:
  %va = bitcast i32 %a to <2 x i16>
  br label %join
second:
  %vb = bitcast i32 %b to <2 x i16>
  br label %join
join:
  %any = phi <2 x i16> [ %v, %other ], [ %va, %first ], [ %vb, %second ]
  ret <2 x i16> %any
}

; check: phi i8
; count: 4
define i8 @extension_meets_truncation(i1 %c, i8 %a) {
entry:
  br i1 %c, label %widen, label %join
widen:
  %wide = zext i8 %a to i32
  br label %join
join:
  %either = phi i32 [ 7, %entry ], [ %wide, %widen ]
  %byte = trunc i32 %either to i8
  ret i8 %byte
}

; check: phi i32
; check: mul nsw i32
; count: 6
define i32 @common_operation(i1 %c, i32 %a, i32 %b, i32 %k) {
entry:
  br i1 %c, label %left, label %right
left:
  %ak = mul nuw nsw i32 %a, %k
  br label %join
right:
  %bk = mul nsw i32 %b, %k
  br label %join
join:
  %product = phi i32 [ %ak, %left ], [ %bk, %right ]
  ret i32 %product
}

; check: phi i1
; absent: icmp
define i1 @comparison_of_constants(i1 %c) {
entry:
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %code = phi i32 [ 3, %entry ], [ 40, %other ]
  %large = icmp ugt i32 %code, 9
  ret i1 %large
}

; check: ret i32 0
define i32 @twin_counters() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %i.next, %loop ]
  %j = phi i32 [ 1, %entry ], [ %j.next, %loop ]
  %i.next = add nsw i32 %i, 2
  %j.next = add i32 %j, 2
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  %gap = sub i32 %i, %j
  ret i32 %gap
}

; check: ret i32 %x
define i32 @passed_round(i32 %x) {
entry:
  br label %head
head:
  %a = phi i32 [ %x, %entry ], [ %b, %tail ]
  %skip = call i1 @more()
  br i1 %skip, label %tail, label %reset
reset:
  br label %tail
tail:
  %b = phi i32 [ %a, %head ], [ %x, %reset ]
  %again = call i1 @more()
  br i1 %again, label %head, label %done
done:
  ret i32 %b
}

; check: ret i32 %x
define i32 @poison_edge(i1 %c, i32 %x) {
entry:
  br i1 %c, label %set, label %join
set:
  br label %join
join:
  %maybe = phi i32 [ poison, %entry ], [ %x, %set ]
  ret i32 %maybe
}
