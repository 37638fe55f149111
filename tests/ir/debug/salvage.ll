; A variable whose instruction dies is computed from the values that are left.

declare void @use(ptr)

; check: #dbg_value(i64 %a, !11, !DIExpression(DW_OP_plus_uconst, 5, DW_OP_stack_value), !12)
; count: 2
define i64 @offset(i64 %a) !dbg !10 {
  %b = add i64 %a, 5
    #dbg_value(i64 %b, !11, !DIExpression(), !12)
  %c = add i64 %b, 2
  ret i64 %c
}

; check: #dbg_value(!DIArgList(i64 %a, i64 %b), !21, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_mul, DW_OP_LLVM_arg, 0, DW_OP_minus, DW_OP_stack_value), !22)
; check: #dbg_value(!DIArgList(i64 %b, i64 %a), !21, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_LLVM_arg, 0, DW_OP_mul, DW_OP_xor, DW_OP_stack_value), !22)
define void @two_values(i64 %a, i64 %b) !dbg !20 {
  %product = mul i64 %a, %b
  %less = sub i64 %product, %a
    #dbg_value(i64 %less, !21, !DIExpression(), !22)
    #dbg_value(!DIArgList(i64 %b, i64 %product), !21, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_xor, DW_OP_stack_value), !22)
  ret void
}

; The bits above a narrow value are set before an operator reads them.
; check: (DW_OP_constu, 255, DW_OP_and, DW_OP_constu, 3, DW_OP_shr, DW_OP_stack_value, DW_OP_LLVM_fragment, 8, 8)
; check: (DW_OP_constu, 56, DW_OP_shl, DW_OP_constu, 56, DW_OP_shra, DW_OP_stack_value)
; check: (DW_OP_constu, 255, DW_OP_and, DW_OP_constu, 200, DW_OP_lt, DW_OP_constu, 1, DW_OP_and, DW_OP_stack_value)
define void @narrow(i8 %a) !dbg !30 {
  %high = lshr i8 %a, 3
    #dbg_value(i8 %high, !31, !DIExpression(DW_OP_LLVM_fragment, 8, 8), !32)
  %wide = sext i8 %a to i64
    #dbg_value(i64 %wide, !31, !DIExpression(), !32)
  %below = icmp ult i8 %a, 200
  %flag = zext i1 %below to i64
    #dbg_value(i64 %flag, !31, !DIExpression(), !32)
  ret void
}

; check: #dbg_value(!DIArgList(ptr %p, i64 %i), !41, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_constu, 16, DW_OP_mul, DW_OP_plus, DW_OP_plus_uconst, 8, DW_OP_stack_value), !42)
; check: #dbg_value(ptr %p, !41, !DIExpression(DW_OP_constu, 8, DW_OP_minus, DW_OP_deref), !42)
; check: #dbg_declare(ptr %p, !41, !DIExpression(DW_OP_constu, 8, DW_OP_minus), !42)
; check: #dbg_declare(ptr poison,
define void @addresses(ptr %p, i64 %i) !dbg !40 {
  %field = getelementptr { i64, i64 }, ptr %p, i64 %i, i32 1
    #dbg_value(ptr %field, !41, !DIExpression(), !42)
  %before = getelementptr i64, ptr %p, i64 -1
    #dbg_value(ptr %before, !41, !DIExpression(DW_OP_deref), !42)
    #dbg_declare(ptr %before, !41, !DIExpression(), !42)
    #dbg_declare(ptr %field, !41, !DIExpression(), !42)
  call void @use(ptr %p)
  ret void
}

; Memory may have changed since the load, and DWARF has no unsigned division of whole words.
; check: #dbg_value(i64 poison,
; check: #dbg_value(i64 poison,
define void @beyond_dwarf(ptr %p, i64 %a) !dbg !50 {
  %old = load i64, ptr %p
  %more = add i64 %old, 1
    #dbg_value(i64 %more, !51, !DIExpression(), !52)
  %third = udiv i64 %a, 3
    #dbg_value(i64 %third, !51, !DIExpression(), !52)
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
!20 = distinct !DISubprogram(name: "f2", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!21 = !DILocalVariable(name: "v", scope: !20, type: !4)
!22 = !DILocation(line: 2, scope: !20)
!30 = distinct !DISubprogram(name: "f3", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!31 = !DILocalVariable(name: "v", scope: !30, type: !4)
!32 = !DILocation(line: 3, scope: !30)
!40 = distinct !DISubprogram(name: "f4", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!41 = !DILocalVariable(name: "v", scope: !40, type: !4)
!42 = !DILocation(line: 4, scope: !40)
!50 = distinct !DISubprogram(name: "f5", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!51 = !DILocalVariable(name: "v", scope: !50, type: !4)
!52 = !DILocation(line: 5, scope: !50)
