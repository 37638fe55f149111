; args: --passes=mem2reg
target datalayout = "E"

declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)

; check: lshr i32 %x, 16
; count: 3
define i16 @first_half(i32 %x) {
  %slot = alloca i32
  store i32 %x, i32* %slot
  %half = bitcast i32* %slot to i16*
  %v = load i16, i16* %half
  ret i16 %v
}

; check: to float*
; check: load float, float*
; absent: alloca
define float @copied(i8* %from) {
  %slot = alloca { i32, float }
  %bytes = bitcast { i32, float }* %slot to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %bytes, i8* %from, i64 8, i1 false)
  %at = getelementptr { i32, float }, { i32, float }* %slot, i32 0, i32 1
  %v = load float, float* %at
  ret float %v
}
