; Debug info as LLVM 14 writes it.
declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.label(metadata)

define i64 @f(i64 %x) !dbg !3 {
  %slot = alloca i64, align 8
  call void @llvm.dbg.declare(metadata i64* %slot, metadata !4, metadata !DIExpression()) nounwind, !dbg !7
  %1 = add i64 %x, 1, !dbg !7
  tail call void @llvm.dbg.label(metadata !8), !dbg !7
  ret i64 %1, !dbg !7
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
