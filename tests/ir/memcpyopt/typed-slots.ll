; args: --passes=memcpyopt
; A slot that gives way keeps its type of pointer for its users.

declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
declare void @words([4 x i32]* nocapture)
declare void @halves([2 x i64]* nocapture)
declare void @look([4 x i32]* nocapture readonly) argmemonly readonly

; check: alloca [2 x i64], align 8
; check: bitcast [2 x i64]* %b to [4 x i32]*
; absent: memcpy
define void @coalesced() {
  %a = alloca [4 x i32], align 4
  %b = alloca [2 x i64], align 8
  call void @words([4 x i32]* %a)
  %from = bitcast [4 x i32]* %a to i8*
  %to = bitcast [2 x i64]* %b to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %to, i8* %from, i64 16, i1 false)
  call void @halves([2 x i64]* %b)
  ret void
}

; check: bitcast i8* %from to [4 x i32]*
; count: 3
define void @read_at_the_source(i8* %from) {
  %a = alloca [4 x i32], align 4
  %to = bitcast [4 x i32]* %a to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %to, i8* align 4 %from, i64 16, i1 false)
  call void @look([4 x i32]* %a)
  ret void
}
