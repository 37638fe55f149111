; args: --passes=adce,jump-threading

declare void @first()
declare void @second()

; A copy of a block has its own value, which does not hold once the paths meet.
; check: #dbg_value(i64 1, !61, !DIExpression(DW_OP_plus_uconst, 5, DW_OP_stack_value), !62)
; check: end:
; check: #dbg_value(i64 poison,
define void @threaded(i1 %c) !dbg !60 {
entry:
  br i1 %c, label %left, label %right
left:
  call void @first()
  br label %join
right:
  call void @second()
  br label %join
join:
  %way = phi i64 [ 1, %left ], [ 2, %right ]
  %more = add i64 %way, 5
    #dbg_value(i64 %more, !61, !DIExpression(), !62)
  %again = icmp eq i64 %way, 1
  br i1 %again, label %one, label %two
one:
  call void @second()
  br label %end
two:
  call void @first()
  br label %end
end:
    #dbg_value(i64 %way, !61, !DIExpression(), !62)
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
