; args: --passes=saturate

declare noundef i8 @attempt()
declare void @recover()
declare i32 @personality(...)

; The block of the `invoke` dominates the join, but its result does not.
; check: phi i8 [ %result
define i8 @undef_where_it_unwinds() personality ptr @personality {
entry:
  %result = invoke noundef i8 @attempt() to label %join unwind label %caught
caught:
  %exception = landingpad { ptr, i32 } catch ptr null
  call void @recover()
  br label %join
join:
  %outcome = phi i8 [ %result, %entry ], [ undef, %caught ]
  ret i8 %outcome
}
