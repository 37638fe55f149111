; args: --no-default-rules --rules tests/rules/words.rules --unchecked --passes=repeat(saturate)

; check: ret i1 false
define i1 @typed_index(ptr %p, i64 %i) {
  %q = getelementptr nuw i32, ptr %p, i64 %i
  %below = icmp ult ptr %q, %p
  ret i1 %below
}

; unchanged
define i1 @may_wrap(ptr %p, i64 %i) {
  %q = getelementptr i32, ptr %p, i64 %i
  %below = icmp ult ptr %q, %p
  ret i1 %below
}

; check: ret ptr %p
define ptr @back(ptr %p, i64 %n) {
  %minus = sub i64 0, %n
  %end = getelementptr i8, ptr %p, i64 %n
  %start = getelementptr i8, ptr %end, i64 %minus
  ret ptr %start
}

; check: add i8
; count: 2
define i8 @lane(i8 %x, i8 %y) {
  %x0 = insertelement <4 x i8> poison, i8 %x, i64 0
  %xs = shufflevector <4 x i8> %x0, <4 x i8> poison, <4 x i32> zeroinitializer
  %y0 = insertelement <4 x i8> poison, i8 %y, i64 0
  %ys = shufflevector <4 x i8> %y0, <4 x i8> poison, <4 x i32> zeroinitializer
  %sums = add <4 x i8> %xs, %ys
  %third = extractelement <4 x i8> %sums, i64 2
  ret i8 %third
}

; check: ret i8 %x
define i8 @field({ i8, i8 } %pair, i8 %x) {
  %set = insertvalue { i8, i8 } %pair, i8 %x, 0
  %first = extractvalue { i8, i8 } %set, 0
  ret i8 %first
}

; check: phi i8
; check: sext
define i32 @three_kinds_of_edge(i8 %which, i8 %a, i8 %b) {
entry:
  switch i8 %which, label %join [ i8 0, label %left  i8 1, label %right ]
left:
  %wide.a = sext i8 %a to i32
  br label %join
right:
  %wide.b = sext i8 %b to i32
  br label %join
join:
  %any = phi i32 [ -3, %entry ], [ %wide.a, %left ], [ %wide.b, %right ]
  ret i32 %any
}

; check: load <2 x i16>, ptr %p
; count: 2
define <2 x i16> @retyped(ptr %p) {
  %word = load i32, ptr %p, align 4
  %halves = bitcast i32 %word to <2 x i16>
  ret <2 x i16> %halves
}

define i16 @swap(i16 %x) memory(none) nounwind willreturn {
  %swapped = call i16 @llvm.bswap.i16(i16 %x)
  ret i16 %swapped
}

define i16 @encode(i16 %x) memory(none) nounwind willreturn {
  %swapped = call i16 @llvm.bswap.i16(i16 %x)
  %code = add i16 %swapped, 1
  ret i16 %code
}

; check: ret i16 %x
; count: 1
define i16 @own_algebra(i16 %x) {
  %once = call i16 @swap(i16 %x)
  %twice = call i16 @swap(i16 %once)
  ret i16 %twice
}

; check: call i16 @swap(i16 %x)
; count: 2
define i16 @call_is_built(i16 %x) {
  %code = call i16 @encode(i16 %x)
  %less = sub i16 %code, 1
  ret i16 %less
}

; unchanged
define i16 @effects_stay(i16 %x) {
  %once = call i16 @noisy(i16 %x)
  %twice = call i16 @noisy(i16 %once)
  ret i16 %twice
}

declare i16 @noisy(i16)
declare i16 @llvm.bswap.i16(i16)
