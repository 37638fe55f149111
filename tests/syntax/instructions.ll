; Every instruction, spelled as the printer spells it.
target datalayout = "e-p1:32:32-i64:64-n32:64"

%pair = type { i32, [2 x float] }
%0 = type <{ i8, %pair }>

declare i32 @printf(ptr, ...)
declare fastcc zeroext i8 @narrow(ptr, i8)
declare i32 @personality(...)
declare void @llvm.assume(i1)
declare double @llvm.experimental.constrained.fadd.f64(double, double, metadata, metadata)

define i32 @integers(i32 %a, i32 %0) {
  %2 = add nuw nsw i32 %a, %0
  %3 = sub i32 0, %2
  %4 = mul nsw i32 %3, -2147483648
  %5 = udiv exact i32 %4, 3
  %6 = sdiv i32 %5, %a
  %7 = urem i32 %6, 7
  %8 = srem i32 %7, %a
  %9 = shl nuw i32 %8, 1
  %10 = lshr exact i32 %9, 1
  %11 = ashr i32 %10, %a
  %12 = and i32 %11, undef
  %13 = or disjoint i32 %12, poison
  %14 = xor i32 %13, -1
  %less = icmp samesign ult i32 %14, %a
  %chosen = select i1 %less, i32 %14, i32 %a
  %frozen = freeze i32 %chosen
  ret i32 %frozen
}

define i1 @floats(float %x, double %y) {
  %a = fneg nnan float %x
  %b = fadd fast float %a, 1.500000e+00
  %c = fsub reassoc nsz float %b, 0x3FB99999A0000000
  %d = fmul arcp contract afn float %c, -0.000000e+00
  %e = fdiv ninf float %d, 0x7FF4000000000000
  %f = frem float %e, 0xFFF0000000000000
  %wide = fpext nnan float %f to double
  %less = fcmp nsz ule double %wide, %y
  ret i1 %less
}

define ptr addrspace(1) @casts(i64 %x) {
  %a = trunc nuw nsw i64 %x to i8
  %b = zext nneg i8 %a to i16
  %c = sext i16 %b to i32
  %d = uitofp nneg i32 %c to double
  %e = fptrunc double %d to half
  %f = fptoui half %e to i32
  %g = sitofp i32 %f to float
  %h = fptosi float %g to i64
  %i = bitcast i64 %h to <2 x i32>
  %j = inttoptr i64 %h to ptr
  %k = ptrtoint ptr %j to i64
  %l = ptrtoaddr ptr %j to i64
  %m = addrspacecast ptr %j to ptr addrspace(1)
  ret ptr addrspace(1) %m
}

define float @structures(%0 %s, <4 x float> %v, <2 x ptr> %ps, <vscale x 2 x i8> %long) {
  %field = extractvalue %0 %s, 1, 1, 0
  %t = insertvalue %0 %s, i8 7, 0, !note !0
  %w = insertelement <4 x float> %v, float %field, i64 3
  %x = shufflevector <4 x float> %w, <4 x float> poison, <2 x i32> <i32 3, i32 poison>
  %y = shufflevector <vscale x 2 x i8> %long, <vscale x 2 x i8> poison, <vscale x 4 x i32> zeroinitializer
  %qs = getelementptr nusw nuw %pair, <2 x ptr> %ps, i64 1, <2 x i32> splat (i32 1), i8 0, !note !0
  %lane = extractelement <2 x float> %x, i32 0
  ret float %lane
}

define i32 @memory(ptr %p, i16 %n) {
  %slot = alloca %pair, align 16
  %many = alloca inalloca i8, i16 %n
  %far = alloca i32, align 4, addrspace(1)
  %q = getelementptr inbounds %pair, ptr %slot, i64 0, i32 1, i16 %n
  store volatile float 1.000000e+00, ptr %q, align 4, !nontemporal !{i32 1}
  store atomic i32 0, ptr %p syncscope("singlethread") release, align 4
  %a = load i32, ptr addrspace(1) %far
  %b = load atomic volatile i32, ptr %p acquire, align 4, !range !{i32 0, i32 9}, !note !0
  fence syncscope("agent") seq_cst
  %c = cmpxchg weak volatile ptr %p, i32 %a, i32 %b acq_rel monotonic, align 4, !note !0
  %d = atomicrmw umax ptr %p, i32 %b monotonic, !note !0
  %e = va_arg ptr %p, i32
  ret i32 %e
}

define internal fastcc noundef range(i8 -1, 5) i8 @calls(ptr noalias align 8 dereferenceable(4) %p, ptr byval(%pair) %q) unnamed_addr #0 section "hot" align 32 !note !0 {
  %1 = tail call i32 (ptr, ...) @printf(ptr nonnull captures(none) %p, double 2.500000e-01)
  %2 = notail call fastcc zeroext i8 @narrow(ptr "key"="value" %q, i8 signext 1) nounwind memory(argmem: read) #0
  %3 = call nnan float %p(i32 %1) [ "deopt"(i8 %2, ptr null), "empty"() ]
  %4 = call i32 asm sideeffect "bswap $0 ; }", "=r,0"(i32 %1)
  call void getelementptr (i8, ptr @printf, i64 4)()
  call addrspace(1) void null()
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 16) ]
  ret i8 %2
}

define i32 @forwards(ptr %format, ...) {
  %result = musttail call i32 (ptr, ...) @printf(ptr %format, ...)
  ret i32 %result
}

define double @strict(double %x) strictfp {
  %sum = call double @llvm.experimental.constrained.fadd.f64(double %x, double %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %size = call double @llvm.fabs.f64(double %sum) strictfp
  ret double %size
}

define i1 @intrinsics(i8 %x, <2 x half> %h) {
  %a = call i8 @llvm.umin.i8(i8 %x, i8 3)
  %b = tail call range(i8 0, 9) i8 @llvm.ctlz.i8(i8 noundef %a, i1 true)
  %c = call i8 @llvm.abs(i8 %b, i1 false)
  %same = call i8 @llvm.abs.i8(i8 %b, i1 true)
  %d = call nnan <2 x half> @llvm.fabs.v2f16(<2 x half> %h)
  %e = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 %c, i8 %x)
  %f = extractvalue { i8, i1 } %e, 1
  ret i1 %f
}

define i32 @branches(i32 %x, ptr %where) {
"the entry":
  switch i32 %x, label %0 [
    i32 1, label %join
    i32 -1, label %join
  ], !prof !{!"branch_weights", i32 1, i32 2, i32 3}

0:
  indirectbr ptr %where, [label %"1", label %0]

"1":
  callbr void asm "", "!i"()
          to label %join [label %stop]

join:
  %"a\22b" = phi i32 [ 1, %"the entry" ], [ 1, %"the entry" ], [ %next, %join ], [ %x, %"1" ]
  %next = add i32 %"a\22b", 1
  br i1 true, label %join, label %stop

stop:
  unreachable

dead:
  %none = phi i32
  %self = add i32 %self, %other
  %other = or i32 %self, %none
  ret i32 %other
}

define i32 @unwinding() personality ptr @personality {
  %1 = invoke i32 (ptr, ...) @printf(ptr null)
          to label %2 unwind label %4

2:
  %3 = phi i32 [ %1, %0 ]
  ret i32 %3

4:
  %5 = landingpad { ptr, i32 }
          cleanup
          catch ptr @printf
          filter [1 x ptr] [ptr @narrow]
  resume { ptr, i32 } %5
}

define void @funclets(ptr %p) personality ptr @personality {
  invoke void %p()
          to label %done unwind label %dispatch

dispatch:
  %1 = catchswitch within none [label %handler] unwind label %cleanup

handler:
  %2 = catchpad within %1 [ptr %p, i32 64]
  call void %p() [ "funclet"(token %2) ]
  catchret from %2 to label %done

cleanup:
  %3 = cleanuppad within none []
  cleanupret from %3 unwind to caller

done:
  ret void
}

attributes #0 = { nounwind alignstack=16 "frame-pointer"="all" }

!0 = !{!"note"}
