; args: --passes=memcpyopt
; In each function a load may see a byte that was never written. That is `undef`, and must not become poison.

@table = constant [4 x i32] [i32 1, i32 2, i32 3, i32 poison], align 4
@note = global ptr null

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

; unchanged
define i32 @constant_covers_a_part(i64 %index) {
  %slot = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @table, i64 12, i1 false)
  %at = getelementptr i32, ptr %slot, i64 %index
  %read = load i32, ptr %at, align 4
  ret i32 %read
}

; unchanged
define i32 @constant_on_one_path(i1 %go, i64 %index) {
entry:
  %slot = alloca [4 x i32], align 4
  br i1 %go, label %copy, label %join
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @table, i64 16, i1 false)
  br label %join
join:
  %at = getelementptr i32, ptr %slot, i64 %index
  %read = load i32, ptr %at, align 4
  ret i32 %read
}

; unchanged
define i32 @constant_of_an_earlier_lifetime(i64 %index) {
  %slot = alloca [4 x i32], align 4
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @table, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(ptr %slot)
  call void @llvm.lifetime.start.p0(ptr %slot)
  %at = getelementptr i32, ptr %slot, i64 %index
  %read = load i32, ptr %at, align 4
  ret i32 %read
}

; unchanged
define i32 @escaped_in_an_earlier_lifetime() {
  %slot = alloca i128, align 4
  %draft = alloca i128, align 4
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 poison, ptr %draft, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %draft, i64 16, i1 false)
  store ptr %slot, ptr @note
  call void @llvm.lifetime.end.p0(ptr %slot)
  call void @llvm.lifetime.start.p0(ptr %slot)
  %same = load ptr, ptr @note
  %read = load i32, ptr %same, align 4
  store i128 0, ptr %slot, align 4
  ret i32 %read
}
