; Tuples with the same contents are one node, however they are spelled, unless they are distinct.

; check: load i16
define i16 @types_under_repeated_parents(ptr %p, ptr %q) {
  store i16 1, ptr %p, !tbaa !10
  store i16 2, ptr %q, !tbaa !11
  %v = load i16, ptr %p, !tbaa !10
  ret i16 %v
}

; check: load i16
define i16 @field_that_is_written_in_place(ptr %p, ptr %q) {
  store i16 1, ptr %p, !tbaa !10
  store i16 2, ptr %q, !tbaa !12
  %v = load i16, ptr %p, !tbaa !10
  ret i16 %v
}

; check: ret i16 1
; unverified: the validator does not enforce alias metadata
define i16 @distinct_type(ptr %p, ptr %q) {
  store i16 1, ptr %p, !tbaa !10
  store i16 2, ptr %q, !tbaa !13
  %v = load i16, ptr %p, !tbaa !10
  ret i16 %v
}

; The two scopes are in one domain, and only one of them is excluded.
; check: load i16
define i16 @repeated_domain(ptr %p, ptr %q) {
  store i16 1, ptr %p
  store i16 2, ptr %q, !alias.scope !24
  %v = load i16, ptr %p, !noalias !25
  ret i16 %v
}

!0 = !{!"types"}
!1 = !{!"byte", !0, i64 0}
!2 = !{!"short", !1, i64 0}
!3 = !{!"sh\6Frt", !4, i64 0}
!4 = !{!"byte", !0, i64 0}
!5 = !{!"pair", !{!"short", !4, i64 0}, i64 0}
!6 = distinct !{!"short", !1, i64 0}
!10 = !{!2, !2, i64 0}
!11 = !{!3, !3, i64 0}
!12 = !{!5, !2, i64 0}
!13 = !{!6, !6, i64 0}
!20 = !{!"domain"}
!21 = !{!"domain"}
!22 = !{!"first", !20}
!23 = !{!"second", !21}
!24 = !{!22, !23}
!25 = !{!22}
