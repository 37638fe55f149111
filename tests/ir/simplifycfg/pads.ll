; args: --passes=simplifycfg
declare void @work(i32)
declare i32 @personality(...)

; A pad with other clauses does not keep two like ones apart.
; count: 10
define void @like_pads_beside_another() personality ptr @personality {
entry:
  invoke void @work(i32 0) to label %second unwind label %first.pad
second:
  invoke void @work(i32 1) to label %third unwind label %second.pad
third:
  invoke void @work(i32 2) to label %done unwind label %third.pad
done:
  ret void
first.pad:
  %a = landingpad { ptr, i32 } catch ptr null
  br label %leave
second.pad:
  %b = landingpad { ptr, i32 } cleanup catch ptr null
  br label %leave
third.pad:
  %c = landingpad { ptr, i32 } cleanup catch ptr null
  br label %leave
leave:
  %thrown = phi { ptr, i32 } [ %a, %first.pad ], [ %b, %second.pad ], [ %c, %third.pad ]
  resume { ptr, i32 } %thrown
}
