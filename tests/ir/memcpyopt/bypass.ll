; args: --passes=memcpyopt

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @make(ptr captures(none) initializes((0, 16))) nounwind willreturn memory(argmem: readwrite)
declare void @try_make(ptr captures(none) initializes((0, 16)))
declare void @make_some(ptr captures(none)) nounwind willreturn memory(argmem: readwrite)
declare void @look(ptr readonly captures(none)) memory(argmem: read)
declare void @look_and_act(ptr readonly captures(none))
declare void @take(ptr byval([16 x i8]) align 4)
declare i1 @again()

; check: getelementptr i8, ptr %out, i64 32
; absent: alloca
; count: 3
; unverified: the callee is given another object
define void @filled_at_the_target(ptr %out) {
  %slot = alloca [16 x i8], align 4
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @make(ptr %slot)
  %field = getelementptr i8, ptr %out, i64 32
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %field, ptr align 4 %slot, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret void
}

; check: call void @make(ptr %out)
; count: 2
; unverified: the callee is given another object
define void @copied_by_a_load(ptr %out) {
  %slot = alloca [16 x i8], align 4
  call void @make(ptr %slot)
  %all = load <4 x i32>, ptr %slot, align 4
  store <4 x i32> %all, ptr %out, align 4
  ret void
}

; check: call void @try_make(ptr %out)
; count: 2
; unverified: the callee is given another object
define void @result_is_dead_on_unwind(ptr noalias writable dead_on_unwind align 4 dereferenceable(16) %out) {
  %slot = alloca [16 x i8], align 4
  call void @try_make(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %slot, i64 16, i1 false)
  ret void
}

; unchanged
define void @result_is_seen_on_unwind(ptr noalias writable align 4 dereferenceable(16) %out) {
  %slot = alloca [16 x i8], align 4
  call void @try_make(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %slot, i64 16, i1 false)
  ret void
}

; unchanged
define void @target_is_read_between(ptr %out, ptr %other) {
  %slot = alloca [16 x i8], align 4
  call void @make(ptr %slot)
  call void @look(ptr %other)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %slot, i64 16, i1 false)
  ret void
}

; unchanged
define void @target_is_less_aligned(ptr %out) {
  %slot = alloca [16 x i8], align 4
  call void @make(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr align 1 %out, ptr align 1 %slot, i64 16, i1 false)
  ret void
}

; unchanged
define void @target_may_not_be_read(ptr writeonly %out) {
  %slot = alloca [16 x i8], align 4
  call void @make(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %slot, i64 16, i1 false)
  ret void
}

; unchanged
define void @slot_remembers_the_last_trip(ptr %out) {
  %slot = alloca [16 x i8], align 4
  br label %loop
loop:
  call void @make_some(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %slot, i64 16, i1 false)
  %more = call i1 @again()
  br i1 %more, label %loop, label %done
done:
  ret void
}

; check: call void @look(ptr %in)
; count: 2
define void @read_at_the_source(ptr %in) {
  %slot = alloca [16 x i8], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot, ptr align 4 %in, i64 16, i1 false)
  call void @look(ptr %slot)
  ret void
}

; check: align 4 %in)
; count: 2
define void @passed_by_value(ptr %in) {
  %slot = alloca [16 x i8], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot, ptr align 4 %in, i64 16, i1 false)
  call void @take(ptr byval([16 x i8]) align 4 %slot)
  ret void
}

; unchanged
define void @callee_may_change_the_source(ptr %in) {
  %slot = alloca [16 x i8], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot, ptr align 4 %in, i64 16, i1 false)
  call void @look_and_act(ptr %slot)
  ret void
}

; unchanged
define void @source_changes_between(ptr %in) {
  %slot = alloca [16 x i8], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot, ptr align 4 %in, i64 16, i1 false)
  store i8 0, ptr %in
  call void @look(ptr %slot)
  ret void
}

; absent: alloca
; count: 4
define void @filled_by_stores(ptr %out, i64 %i) {
  %slot = alloca [16 x i8], align 4
  store <4 x i32> zeroinitializer, ptr %slot, align 4
  %at = getelementptr inbounds i8, ptr %slot, i64 %i
  store i8 1, ptr %at
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %slot, i64 16, i1 false)
  ret void
}

; The copy makes the rest `undef`, where the target may have held poison.
; unchanged
define void @filled_in_part(ptr %out) {
  %slot = alloca [16 x i8], align 4
  store i64 1, ptr %slot, align 4
  %last = getelementptr inbounds i8, ptr %slot, i64 12
  store i32 2, ptr %last, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %slot, i64 16, i1 false)
  ret void
}

; unchanged
define void @callee_may_leave_a_part(ptr %out) {
  %slot = alloca [16 x i8], align 4
  call void @make_some(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %slot, i64 16, i1 false)
  ret void
}

; unchanged
define void @never_filled(ptr noalias %first, ptr noalias %second) {
  %slot = alloca [16 x i8], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %first, ptr %slot, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %slot, i64 16, i1 false)
  ret void
}

; The callee fills its own copy.
; unchanged
define void @initialized_by_value(ptr noalias %out) {
  %slot = alloca [16 x i8], align 4
  call void @fill_own(ptr byval([16 x i8]) align 4 %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %slot, i64 16, i1 false)
  ret void
}

declare void @fill_own(ptr byval([16 x i8]) captures(none) initializes((0, 16))) nounwind willreturn memory(argmem: write)
