declare void @llvm.x86.tilestored64.internal(i16, i16, ptr, i64, x86_amx)

; unchanged
define void @tile(ptr %to) {
  %tile = bitcast <256 x i32> poison to x86_amx
  call void @llvm.x86.tilestored64.internal(i16 8, i16 8, ptr %to, i64 64, x86_amx %tile)
  ret void
}

; unchanged
define ptr @scalable_offset() {
  %end = getelementptr <vscale x 2 x i64>, ptr null, i64 3
  ret ptr %end
}
