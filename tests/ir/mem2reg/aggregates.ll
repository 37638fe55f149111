; args: --passes=mem2reg
target datalayout = "e-i64:64-n8:16:32:64"

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

; check: add i32 %x, 0
; count: 2
define i32 @filled_fields(i32 %x) {
  %pair = alloca { i32, i32 }
  call void @llvm.memset.p0.i64(ptr %pair, i8 0, i64 8, i1 false)
  store i32 %x, ptr %pair
  %second = getelementptr { i32, i32 }, ptr %pair, i32 0, i32 1
  %a = load i32, ptr %pair
  %b = load i32, ptr %second
  %r = add i32 %a, %b
  ret i32 %r
}

; check: bitcast
; count: 2
define float @pun(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %v = load float, ptr %slot
  ret float %v
}

; check: lshr i64 %x, 32
; count: 3
define i32 @high_half(i64 %x) {
  %slot = alloca i64
  store i64 %x, ptr %slot
  %high = getelementptr i8, ptr %slot, i64 4
  %v = load i32, ptr %high
  ret i32 %v
}

; Poison in one lane must not spread through an integer to the other.
; check: ret <2 x i32> %v
define <2 x i32> @lanes(<2 x i32> %v, ptr %out) {
  %slot = alloca i64
  store <2 x i32> %v, ptr %slot
  %bits = load i64, ptr %slot
  store i64 %bits, ptr %out
  %r = load <2 x i32>, ptr %slot
  ret <2 x i32> %r
}

; check: getelementptr inbounds i8, ptr %from, i64 8
; check: load i64
; count: 3
define i64 @one_field_of_a_copy(ptr %from) {
  %slot = alloca [3 x i64]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr align 8 %from, i64 24, i1 false)
  %at = getelementptr i64, ptr %slot, i64 1
  %v = load i64, ptr %at
  ret i64 %v
}

; check: ret ptr %p
; count: 1
define ptr @copied_between_slots(ptr %p) {
  %last = alloca { ptr, i64 }
  %first = alloca { ptr, i64 }
  store ptr %p, ptr %first
  call void @llvm.memcpy.p0.p0.i64(ptr %last, ptr %first, i64 16, i1 false)
  %v = load ptr, ptr %last
  ret ptr %v
}

; check: extractvalue { i8, i64 } %whole, 1
; absent: alloca
define i64 @first_class({ i8, i64 } %whole) {
  %slot = alloca { i8, i64 }
  store { i8, i64 } %whole, ptr %slot
  %at = getelementptr i8, ptr %slot, i64 8
  %v = load i64, ptr %at
  ret i64 %v
}

; The bytes may be a pointer's, which an integer would not carry.
; unchanged
define i64 @raw_bytes_pass_through(ptr %to, ptr %from) {
  %slot = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %from, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 8, i1 false)
  %v = load i64, ptr %slot
  ret i64 %v
}

; The zeros that no load or store names are copied too.
; unchanged
define void @filled_gap(ptr %to, i32 %x) {
  %slot = alloca [4 x i32]
  call void @llvm.memset.p0.i64(ptr %slot, i8 0, i64 16, i1 false)
  store i32 %x, ptr %slot
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 16, i1 false)
  ret void
}
