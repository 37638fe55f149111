; Where all elements are equal, the index does not matter.

@pairs = constant [3 x [2 x i8]] [[2 x i8] c"\01\07", [2 x i8] c"\02\07", [2 x i8] c"\03\07"]

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

; check: ret i16 258
; count: 1
define i16 @constant_vector(i64 %i) {
  %slot = alloca [4 x i16], align 8
  store <4 x i16> splat (i16 258), ptr %slot
  %at = getelementptr i16, ptr %slot, i64 %i
  %v = load i16, ptr %at, align 1
  ret i16 %v
}

; check: load
define i16 @between_elements(i64 %i) {
  %slot = alloca [4 x i16], align 8
  store <4 x i16> splat (i16 258), ptr %slot
  %at = getelementptr i8, ptr %slot, i64 %i
  %v = load i16, ptr %at, align 1
  ret i16 %v
}

; check: ret i16 257
; count: 1
define i16 @filled(i64 %i) {
  %slot = alloca [4 x i16], align 8
  call void @llvm.memset.p0.i64(ptr %slot, i8 1, i64 8, i1 false)
  %at = getelementptr i16, ptr %slot, i64 %i
  %v = load i16, ptr %at, align 1
  ret i16 %v
}

; check: load
define i16 @one_differs(i64 %i) {
  %slot = alloca [4 x i16], align 8
  store <4 x i16> <i16 5, i16 5, i16 5, i16 6>, ptr %slot
  %at = getelementptr i16, ptr %slot, i64 %i
  %v = load i16, ptr %at, align 1
  ret i16 %v
}

; check: ret i16 %x
; count: 1
define i16 @splat(i64 %i, i16 %x) {
  %slot = alloca [4 x i16], align 8
  %one = insertelement <4 x i16> poison, i16 %x, i64 0
  %all = shufflevector <4 x i16> %one, <4 x i16> poison, <4 x i32> zeroinitializer
  store <4 x i16> %all, ptr %slot
  %at = getelementptr i16, ptr %slot, i64 %i
  %v = load i16, ptr %at, align 1
  ret i16 %v
}

; check: ret i16 %x
; count: 1
define i16 @separate_stores(i64 %i, i16 noundef %x) {
  %slot = alloca [4 x i16], align 8
  store i16 %x, ptr %slot
  %last = getelementptr i16, ptr %slot, i64 3
  store i16 %x, ptr %last
  %at = getelementptr i16, ptr %slot, i64 %i
  %v = load i16, ptr %at, align 1
  ret i16 %v
}

; check: load
define i16 @poison_is_worse_than_undef(i64 %i, i16 %x) {
  %slot = alloca [4 x i16], align 8
  store i16 %x, ptr %slot
  %last = getelementptr i16, ptr %slot, i64 3
  store i16 %x, ptr %last
  %at = getelementptr i16, ptr %slot, i64 %i
  %v = load i16, ptr %at, align 1
  ret i16 %v
}

; check: load
define i16 @two_values(i64 %i, i16 noundef %x) {
  %slot = alloca [4 x i16], align 8
  store i16 %x, ptr %slot
  %last = getelementptr i16, ptr %slot, i64 3
  store i16 3, ptr %last
  %at = getelementptr i16, ptr %slot, i64 %i
  %v = load i16, ptr %at, align 1
  ret i16 %v
}

; unchanged
define i8 @column_0(i64 %i) {
  %at = getelementptr [2 x i8], ptr @pairs, i64 %i, i64 0
  %v = load i8, ptr %at
  ret i8 %v
}

; check: ret i8 7
define i8 @column_1(i64 %i) {
  %at = getelementptr [2 x i8], ptr @pairs, i64 %i, i64 1
  %v = load i8, ptr %at
  ret i8 %v
}
