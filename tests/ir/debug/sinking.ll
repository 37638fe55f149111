; args: --passes=simplifycfg

declare void @first()
declare void @second()

; A variable follows its value to where that has sunk.
; check: end:
; check: .read = load i64, ptr %a
; check: .read, !61, !DIExpression(), !62)
define void @sunk(i1 %c, ptr %a, ptr %p) !dbg !60 {
entry:
  br i1 %c, label %left, label %right
left:
  call void @first()
  call void @first()
  %left.read = load i64, ptr %a
    #dbg_value(i64 %left.read, !61, !DIExpression(), !62)
  store i64 %left.read, ptr %p
  br label %end
right:
  call void @second()
  %right.read = load i64, ptr %a
    #dbg_value(i64 %right.read, !61, !DIExpression(), !62)
  store i64 %right.read, ptr %p
  br label %end
end:
  ret void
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
