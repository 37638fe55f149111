@k = constant i32 5

; Another definition may take its place at run time.
; unchanged
define i32 @f() {
  %v = load i32, ptr @k
  ret i32 %v
}

!llvm.module.flags = !{!0}

!0 = !{i32 1, !"SemanticInterposition", i32 1}
