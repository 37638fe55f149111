; `eqopt rules check` optimizes and validates these, besides generated functions, so that every rule
; that is written in Rust has a part in some result.

@table = constant [4 x i16] [i16 1, i16 2, i16 3, i16 4]
@text = constant [6 x i8] c"hello\00"
declare i1 @again()

define i8 @xors(i8 %a, i8 %b, i8 %c, i8 %d, i8 %e) {
  %1 = xor i8 %a, %b
  %2 = xor i8 %1, %c
  %3 = xor i8 %2, %d
  %4 = xor i8 %3, %e
  %5 = xor i8 %4, %a
  ret i8 %5
}

define i8 @power(i8 %a, i8 %b) {
  %1 = mul i8 %a, %b
  %2 = mul i8 %1, %a
  %3 = mul i8 %2, %b
  %4 = mul i8 %3, %a
  %5 = mul i8 %4, %a
  ret i8 %5
}

define i8 @minima(i8 %a, i8 %b, i8 %c, i8 %d) {
  %1 = call i8 @llvm.umin.i8(i8 %a, i8 %b)
  %2 = call i8 @llvm.umin.i8(i8 %1, i8 %c)
  %3 = call i8 @llvm.umin.i8(i8 %2, i8 %d)
  %4 = call i8 @llvm.umin.i8(i8 %3, i8 %a)
  ret i8 %4
}

define i1 @equal_sums(i8 %a, i8 %b, i8 %c, i8 %d) {
  %1 = add i8 %a, %b
  %2 = add i8 %1, %c
  %3 = add i8 %c, %d
  %4 = add i8 %3, %a
  %5 = icmp eq i8 %2, %4
  ret i1 %5
}

define i1 @between(i8 %x) {
  %1 = icmp ugt i8 %x, 9
  %2 = icmp ult i8 %x, 20
  %3 = and i1 %1, %2
  ret i1 %3
}

define i8 @narrow(i8 %a, i8 %b, i8 %c) {
  %1 = zext i8 %a to i32
  %2 = zext i8 %b to i32
  %3 = sext i8 %c to i32
  %4 = mul i32 %1, %2
  %5 = sub i32 %4, %3
  %6 = trunc i32 %5 to i8
  ret i8 %6
}

define i8 @twins(i8 %x, i1 %c) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %i.next, %latch ]
  %j = phi i8 [ 0, %entry ], [ %j.next, %latch ]
  %same = phi i8 [ %x, %entry ], [ %passed, %latch ]
  br i1 %c, label %inner, label %latch
inner:
  %carried = phi i8 [ %same, %head ], [ %x, %inner ]
  %stay = call i1 @again()
  br i1 %stay, label %inner, label %latch
latch:
  %passed = phi i8 [ %same, %head ], [ %carried, %inner ]
  %i.next = add i8 %i, 3
  %j.next = add i8 %j, 3
  %more = call i1 @again()
  br i1 %more, label %head, label %exit
exit:
  %1 = mul i8 %i, %j
  %2 = add i8 %1, %same
  ret i8 %2
}

define i32 @joins(i1 %c, i8 %a, i8 %b, i32 %n, i32 %m, ptr %out) {
entry:
  br i1 %c, label %left, label %right
left:
  %a.wide = zext i8 %a to i32
  %n.more = add nsw i32 %n, 7
  br label %join
right:
  %b.wide = zext i8 %b to i32
  %m.more = add nsw i32 %m, 7
  br label %join
join:
  %wide = phi i32 [ %a.wide, %left ], [ %b.wide, %right ]
  %more = phi i32 [ %n.more, %left ], [ %m.more, %right ]
  %partly = phi i32 [ %n, %left ], [ poison, %right ]
  %number = phi i32 [ 4, %left ], [ 9, %right ]
  %rest = urem i32 100, %number
  store volatile i32 %wide, ptr %out
  store volatile i32 %more, ptr %out
  store volatile i32 %partly, ptr %out
  ret i32 %rest
}

define float @web(i1 %c, ptr %p, ptr %q, float %x) {
entry:
  %x.bits = bitcast float %x to i32
  br i1 %c, label %read, label %join
read:
  %loaded = load i32, ptr %p
  br label %join
join:
  %bits = phi i32 [ %x.bits, %entry ], [ %loaded, %read ]
  store i32 %bits, ptr %q
  %number = bitcast i32 %bits to float
  ret float %number
}

define i8 @narrowed_web(i1 %c, i8 %x, i8 %y) {
entry:
  %x.wide = zext i8 %x to i32
  br i1 %c, label %other, label %join
other:
  %y.wide = sext i8 %y to i32
  call i1 @again()
  br label %join
join:
  %wide = phi i32 [ %x.wide, %entry ], [ %y.wide, %other ]
  %narrow = trunc i32 %wide to i8
  ret i8 %narrow
}

define <2 x i16> @casts(float %x) {
  %1 = bitcast float %x to i32
  %2 = bitcast i32 %1 to <2 x i16>
  ret <2 x i16> %2
}

define i64 @round_trip(i64 %x) {
  %1 = inttoptr i64 %x to ptr
  %2 = ptrtoint ptr %1 to i64
  ret i64 %2
}

define i1 @same_address(ptr %p, ptr %q) {
  %1 = ptrtoint ptr %p to i64
  %2 = ptrtoint ptr %q to i64
  %3 = icmp eq i64 %1, %2
  ret i1 %3
}

define i1 @order(ptr %p, i64 %i, i64 %j) {
  %1 = getelementptr inbounds i8, ptr %p, i64 %i
  %2 = getelementptr inbounds i8, ptr %p, i64 %j
  %3 = icmp ult ptr %1, %2
  ret i1 %3
}

define ptr @steps(ptr %p) {
  %1 = getelementptr inbounds i32, ptr %p, i64 1
  %2 = getelementptr inbounds i16, ptr %1, i64 3
  %3 = getelementptr i8, ptr %2, i64 0
  ret ptr %3
}

define ptr @entry() {
  %1 = getelementptr i16, ptr @table, i64 2
  ret ptr %1
}

define i8 @field(i8 %a, i8 %b) {
  %1 = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %a, i8 %b)
  %2 = extractvalue { i8, i1 } %1, 0
  ret i8 %2
}

define { i8, i8 } @rebuilt({ i8, i8 } %pair, { i8, i8 } %other) {
  %1 = extractvalue { i8, i8 } %pair, 0
  %2 = extractvalue { i8, i8 } %pair, 1
  %3 = insertvalue { i8, i8 } %other, i8 %2, 0
  %4 = extractvalue { i8, i8 } %3, 0
  %5 = insertvalue { i8, i8 } poison, i8 %1, 0
  %6 = insertvalue { i8, i8 } %5, i8 %4, 1
  ret { i8, i8 } %6
}

define <2 x i8> @lanes(<2 x i8> %v, <2 x i8> %w, i8 %x) {
  %1 = insertelement <2 x i8> %v, i8 %x, i32 0
  %2 = extractelement <2 x i8> %1, i32 1
  %3 = extractelement <2 x i8> %w, i32 0
  %4 = insertelement <2 x i8> poison, i8 %2, i32 0
  %5 = insertelement <2 x i8> %4, i8 %3, i32 1
  ret <2 x i8> %5
}

define i1 @never_negative(half %x) {
  %1 = call half @llvm.fabs.f16(half %x)
  %2 = fcmp oge half %1, -1.0
  ret i1 %2
}

define i1 @near_zero(half %x) {
  %1 = fcmp olt half %x, 2.0
  %2 = fcmp ugt half %x, -2.0
  %3 = and i1 %1, %2
  ret i1 %3
}

define double @like_terms(i8 %i, i8 %j) {
  %x = sitofp i8 %i to double
  %y = sitofp i8 %j to double
  %1 = fmul fast double %x, %y
  %2 = fadd fast double %1, %y
  %3 = fmul fast double %x, 3.0
  %4 = fsub fast double %2, %3
  %5 = fsub fast double %4, %y
  ret double %5
}

define i1 @either_way(float %x, float %y) {
  %1 = fcmp fast olt float %x, %y
  %2 = fcmp fast oeq float %y, %x
  %3 = select i1 %1, i1 true, i1 %2
  ret i1 %3
}

define i1 @bounded(i8 %i, float %x) {
  %1 = uitofp i8 %i to float
  %2 = fmul float %x, %x
  %3 = fadd float %1, %2
  %4 = fcmp olt float %3, 0.0
  ret i1 %4
}

define i8 @fraction(i8 %i) {
  %1 = sitofp i8 %i to float
  %2 = fdiv float %1, 300.0
  %3 = fptosi float %2 to i8
  ret i8 %3
}

define <2 x i8> @blend(<2 x i8> %v, <2 x i8> %w) {
  %1 = shl nuw <2 x i8> %v, <i8 1, i8 2>
  %2 = mul nuw nsw <2 x i8> %w, <i8 3, i8 5>
  %3 = shufflevector <2 x i8> %1, <2 x i8> %2, <2 x i32> <i32 0, i32 3>
  ret <2 x i8> %3
}

define i32 @swapped(i32 %x) {
  %1 = lshr i32 %x, 8
  %2 = and i32 %1, 16711935
  %3 = and i32 %x, 16711935
  %4 = shl i32 %3, 8
  %5 = or i32 %2, %4
  %6 = shl i32 %5, 16
  %7 = lshr i32 %5, 16
  %8 = or i32 %6, %7
  ret i32 %8
}

define i1 @not_after(i8 %a, i8 %b) {
  %1 = call i8 @llvm.scmp.i8.i8(i8 %a, i8 %b)
  %2 = icmp slt i8 %1, 1
  ret i1 %2
}

define i64 @length() {
  %1 = sub i64 ptrtoint (ptr getelementptr (i8, ptr @text, i64 5) to i64), ptrtoint (ptr @text to i64)
  ret i64 %1
}

define i8 @narrowed(i8 %a, i8 %b, i8 %c) {
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %z = zext i8 %c to i32
  %sum = add i32 %x, %y
  %product = mul i32 %y, %z
  %mixed = xor i32 %sum, %product
  %low = trunc i32 %mixed to i8
  ret i8 %low
}

define i32 @widened(i32 %a, i32 %b, i32 %c) {
  %x = trunc i32 %a to i8
  %y = trunc i32 %b to i8
  %z = trunc i32 %c to i8
  %sum = add i8 %x, %y
  %product = mul i8 %sum, %z
  %wide = zext i8 %product to i32
  ret i32 %wide
}
