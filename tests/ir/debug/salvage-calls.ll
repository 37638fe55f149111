; The same for the calls of LLVM 14, whose expressions cannot compare.

declare void @llvm.dbg.value(metadata, metadata, metadata)

; check: (metadata i64* %p, metadata !11, metadata !DIExpression(DW_OP_plus_uconst, 16, DW_OP_stack_value))
; check: (metadata !DIArgList(i64 %a, i64 %b), metadata !11, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_over, DW_OP_over, DW_OP_div, DW_OP_mul, DW_OP_minus, DW_OP_stack_value))
; check: (metadata i1 poison,
; count: 1
define void @calls(i64* %p, i64 %a, i64 %b) !dbg !10 {
  %third = getelementptr i64, i64* %p, i64 2
  %bytes = bitcast i64* %third to i8*
  call void @llvm.dbg.value(metadata i8* %bytes, metadata !11, metadata !DIExpression()), !dbg !12
  %rest = srem i64 %a, %b
  call void @llvm.dbg.value(metadata i64 %rest, metadata !11, metadata !DIExpression()), !dbg !12
  %same = icmp eq i64 %a, %b
  call void @llvm.dbg.value(metadata i1 %same, metadata !11, metadata !DIExpression()), !dbg !12
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "v.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!10 = distinct !DISubprogram(name: "f1", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!11 = !DILocalVariable(name: "v", scope: !10, type: !4)
!12 = !DILocation(line: 1, scope: !10)
