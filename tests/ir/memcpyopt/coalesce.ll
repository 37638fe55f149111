; args: --passes=memcpyopt

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @change(ptr captures(none))
declare void @look(ptr readonly captures(none))
declare void @both(ptr captures(none), ptr readonly captures(none))
declare void @keep(ptr)
declare i1 @again()

; check: alloca [4 x i32], align 16
; absent: memcpy
; count: 8
define void @filled_in_a_loop() {
entry:
  %draft = alloca [4 x i32], align 16
  %final = alloca [4 x i32], align 4
  br label %fill
fill:
  call void @change(ptr %draft)
  %more = call i1 @again()
  br i1 %more, label %fill, label %done
done:
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %final, ptr align 4 %draft, i64 16, i1 false)
  call void @keep(ptr %final)
  call void @change(ptr %final)
  ret void
}

; absent: memcpy
; count: 6
define void @there_and_back() {
  %own = alloca [16 x i8], align 4
  %work = alloca [16 x i8], align 4
  call void @change(ptr %own)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %work, ptr align 4 %own, i64 16, i1 false)
  call void @change(ptr %work)
  call void @look(ptr %work)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %own, ptr align 4 %work, i64 16, i1 false)
  call void @change(ptr %own)
  ret void
}

; check: getelementptr inbounds i8, ptr %whole, i64 8
; absent: memcpy
; absent: tbaa
; unverified: the callee is given part of a larger slot
define void @into_a_field(i32 %x) {
  %part = alloca [16 x i8], align 4
  %whole = alloca [24 x i8], align 4
  call void @llvm.lifetime.start.p0(ptr %part)
  call void @change(ptr %part)
  call void @llvm.lifetime.start.p0(ptr %whole)
  store i32 %x, ptr %whole, !tbaa !0
  %field = getelementptr i8, ptr %whole, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %field, ptr align 4 %part, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(ptr %part)
  call void @change(ptr %whole)
  ret void
}

; unchanged
define void @original_is_read_later() {
  %a = alloca [16 x i8], align 4
  %b = alloca [16 x i8], align 4
  call void @change(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %b, ptr align 4 %a, i64 16, i1 false)
  call void @change(ptr %b)
  call void @look(ptr %a)
  ret void
}

; unchanged
define void @original_is_read_on_the_next_trip() {
entry:
  %a = alloca [16 x i8], align 4
  %b = alloca [16 x i8], align 4
  br label %loop
loop:
  call void @change(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %b, ptr align 4 %a, i64 16, i1 false)
  call void @change(ptr %b)
  %more = call i1 @again()
  br i1 %more, label %loop, label %done
done:
  ret void
}

; unchanged
define void @one_call_has_both() {
  %a = alloca [16 x i8], align 4
  %b = alloca [16 x i8], align 4
  call void @change(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %b, ptr align 4 %a, i64 16, i1 false)
  call void @both(ptr %a, ptr %b)
  ret void
}

; unchanged
define void @original_has_escaped() {
  %a = alloca [16 x i8], align 4
  %b = alloca [16 x i8], align 4
  call void @keep(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %b, ptr align 4 %a, i64 16, i1 false)
  call void @change(ptr %b)
  ret void
}

; unchanged
define i1 @addresses_are_compared() {
  %a = alloca [16 x i8], align 4
  %b = alloca [16 x i8], align 4
  call void @change(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %b, ptr align 4 %a, i64 16, i1 false)
  call void @change(ptr %b)
  %same = icmp eq ptr %a, %b
  ret i1 %same
}

; unchanged
define void @only_part_is_copied() {
  %a = alloca [16 x i8], align 4
  %b = alloca [16 x i8], align 4
  call void @change(ptr %b)
  call void @change(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %b, ptr align 4 %a, i64 12, i1 false)
  call void @change(ptr %b)
  ret void
}

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}

; The copy makes the second half `undef`. Without it the poison would stay.
; unchanged
define i64 @unwritten_over_poison(i64 %x) {
  %old = alloca [2 x i64], align 8
  %new = alloca [2 x i64], align 8
  %half = getelementptr inbounds i8, ptr %old, i64 8
  store i64 poison, ptr %half, align 8
  call void @llvm.lifetime.start.p0(ptr %new)
  store i64 %x, ptr %new, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %old, ptr %new, i64 16, i1 false)
  %read = load i64, ptr %half, align 8
  ret i64 %read
}

; absent: memcpy
define void @filled_anew_on_each_trip(i64 %x) {
  %old = alloca [2 x i64], align 8
  %new = alloca [2 x i64], align 8
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %new)
  store i64 %x, ptr %new, align 8
  %half = getelementptr inbounds i8, ptr %new, i64 8
  store i64 7, ptr %half, align 8
  br label %hand
hand:
  call void @llvm.memcpy.p0.p0.i64(ptr %old, ptr %new, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(ptr %new)
  call void @change(ptr %old)
  %more = call i1 @again()
  br i1 %more, label %loop, label %done
done:
  ret void
}
