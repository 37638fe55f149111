declare i32 @__CxxFrameHandler3(...)
declare void @recover()

; unchanged
define internal i32 @read(ptr %p) nounwind {
  %v = load i32, ptr %p
  ret i32 %v
}

; Neither does the `invoke` become a call, nor does the load move out of it.
; unchanged
define i32 @guarded(ptr %p) personality ptr @__CxxFrameHandler3 {
entry:
  %v = invoke i32 @read(ptr %p) to label %done unwind label %pad
done:
  ret i32 %v
pad:
  %token = cleanuppad within none []
  call void @recover() [ "funclet"(token %token) ]
  cleanupret from %token unwind to caller
}

!llvm.module.flags = !{!0}
!0 = !{i32 2, !"eh-asynch", i32 1}
