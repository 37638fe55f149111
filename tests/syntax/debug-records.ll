; Debug info as LLVM writes it from version 19 on.
define i64 @f(i64 %x) !dbg !3 {
  %slot = alloca i64, align 8, !DIAssignID !9
    #dbg_declare(ptr %slot, !4, !DIExpression(), !7)
    #dbg_assign(i1 undef, !4, !DIExpression(), !9, ptr %slot, !DIExpression(), !7)
    #dbg_value(i64 %1, !4, !DIExpression(), !7)
  %1 = add i64 %x, 1, !dbg !7
    #dbg_value(!DIArgList(i64 %1, i64 2), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !7)
    #dbg_value(!{}, !4, !DIExpression(), !DILocation(line: 3, scope: !3))
    #dbg_label(!8, !7)
  ret i64 %1, !dbg !DILocation(line: 4, scope: !3)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", scope: !1, file: !1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition | DISPFlagOptimized)
!4 = !DILocalVariable(name: "v", scope: !3, type: !5)
!5 = !DIDerivedType(tag: DW_TAG_typedef, name: "word", baseType: !6)
!6 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!7 = !DILocation(line: 1, scope: !3)
!8 = !DILabel(scope: !3, name: "here", file: !1, line: 2)
!9 = distinct !DIAssignID()
