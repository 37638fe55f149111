; args: --passes=simplifycfg

declare i64 @first()
declare void @second()

; The records of a block that is bypassed go to its predecessors.
; check: #dbg_value(i64 %a, !61,
; check: #dbg_value(i64 2, !61,
; absent: empty:
define i64 @bypassed(i8 %way) !dbg !60 {
entry:
  switch i8 %way, label %end [ i8 0, label %left
                               i8 7, label %right ]
left:
  %a = call i64 @first()
  br label %empty
right:
  call void @second()
  br label %empty
empty:
  %v = phi i64 [ %a, %left ], [ 2, %right ]
    #dbg_value(i64 %v, !61, !DIExpression(), !62)
  br label %end
end:
  %result = phi i64 [ %v, %empty ], [ 0, %entry ]
  call void @second()
  ret i64 %result
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "v.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!60 = distinct !DISubprogram(name: "f6", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!61 = !DILocalVariable(name: "v", scope: !60, type: !4)
!62 = !DILocation(line: 6, scope: !60)
