; All that stands outside functions, and every kind of constant.
source_filename = "a \22quoted\22 name"
target triple = "x86_64-unknown-linux-gnu"
module asm "nop ; {"

$shared = comdat any
$"odd name" = comdat largest

%list = type { ptr, %"later one" }
%"later one" = type { i8, [0 x i16] }
%hidden = type opaque
%word = type i64

@0 = private unnamed_addr constant [4 x i8] c"a\0A\\\00", align 1
@first = global %list { ptr @second, %"later one" { i8 1, [0 x i16] [] } }, section "data", comdat($shared), !note !0
@second = weak_odr hidden thread_local(initialexec) addrspace(0) externally_initialized global %word u0xFF
@"odd name" = linkonce global <{ i1, {} }> <{ i1 true, {} {} }>, comdat #0
@outside = external dso_local global %hidden
@maybe = extern_weak global i8
@table = internal constant [2 x ptr] [ptr blockaddress(@jumps, %named), ptr blockaddress(@jumps, %1)]
@other = internal alias i8, getelementptr (i8, ptr @first, i64 1)
@picked = ifunc void (), ptr @resolver

/* A comment with a } in it. */
declare !note !0 extern_weak cc 10 void @declared(i32 signext, ...) nounwind align 8 gc "shadow-stack"

define ptr @resolver() prefix i32 7 prologue i8 -112 {
  ret ptr dso_local_equivalent @constants
}

define void @jumps(ptr %p) {
  indirectbr ptr %p, [label %named, label %1]

named:
  ret void

1:
  store ptr blockaddress(@jumps, %1), ptr %p
  ret void
}

define void @constants(ptr %p) {
  store i128 -170141183460469231731687303715884105728, ptr %p
  store i256 1000000000000000000000000000000000000000000, ptr %p
  store i256 0, ptr %p
  store half 0xH7C01, ptr %p
  store bfloat 0xR3F80, ptr %p
  store double 4.940656e-324, ptr %p
  store double 0x400921FB54442D18, ptr %p
  store x86_fp80 0xK4000C90FDAA22168C235, ptr %p
  store fp128 0xL00000000000000013FFF000000000000, ptr %p
  store ppc_fp128 0xM3FF00000000000000000000000000001, ptr %p
  store <2 x i1> <i1 true, i1 false>, ptr %p
  store <2 x float> splat (float 2.000000e+00), ptr %p
  store <vscale x 2 x i8> splat (i8 -1), ptr %p
  store <2 x ptr> <ptr @first, ptr null>, ptr %p
  store [2 x i8] c"\22\FF", ptr %p
  store %list zeroinitializer, ptr %p
  store { i8, <{ i8 }> } { i8 undef, <{ i8 }> <{ i8 poison }> }, ptr %p
  store i64 sub nsw (i64 ptrtoint (ptr @first to i64), i64 ptrtoint (ptr @0 to i64)), ptr %p
  store ptr getelementptr inbounds nuw inrange(-8, 8) ([2 x ptr], ptr @table, i64 0, i64 1), ptr @"odd name"
  store ptr no_cfi @resolver, ptr %p
  store ptr ptrauth (ptr @first, i32 2, i64 9), ptr %p
  store target("spirv.Image", void, 1) poison, ptr %p
  ret void
}

attributes #0 = { "bss-section"="mine" }

!named = !{!0, !1}
!0 = !{!"text", null, i8 -1, ptr @maybe, !{!1}}
!1 = distinct !{!1}
