; args: --passes=mem2reg

; check: #dbg_value(i32 %x, !5, !DIExpression(), !7)
; check: #dbg_value(i32 2, !5, !DIExpression(), !7)
; check: phi
; check: #dbg_value(i32 %n, !5, !DIExpression(), !7)
; absent: #dbg_declare
define i32 @whole(i1 %c, i32 %x) !dbg !3 {
entry:
  %n = alloca i32
    #dbg_declare(ptr %n, !5, !DIExpression(), !7)
  store i32 %x, ptr %n
  br i1 %c, label %set, label %join
set:
  store i32 2, ptr %n
  br label %join
join:
  %v = load i32, ptr %n
  ret i32 %v
}

; check: #dbg_value(i16 %x, !9, !DIExpression(DW_OP_LLVM_fragment, 16, 16), !10)
; absent: #dbg_declare
define i16 @part(i16 %x) !dbg !8 {
  %n = alloca i32
    #dbg_declare(ptr %n, !9, !DIExpression(), !10)
  %at = getelementptr i8, ptr %n, i64 2
  store i16 %x, ptr %at
  %v = load i16, ptr %at
  ret i16 %v
}

; Only a debugger reads this slot.
; check: #dbg_value(i32 %x, !12, !DIExpression(), !13)
; count: 1
define void @spill(i32 %x) !dbg !11 {
  %n = alloca [4 x i8]
  store i32 %x, ptr %n
    #dbg_declare(ptr %n, !12, !DIExpression(), !13)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "n.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "whole", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "n", scope: !3, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 1, scope: !3)
!8 = distinct !DISubprogram(name: "part", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!9 = !DILocalVariable(name: "n", scope: !8, type: !6)
!10 = !DILocation(line: 2, scope: !8)
!11 = distinct !DISubprogram(name: "spill", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!12 = !DILocalVariable(name: "n", scope: !11, type: !6)
!13 = !DILocation(line: 3, scope: !11)
