; `ptrtoint` cannot change the number of lanes, as `bitcast` can.
; unchanged
define i64 @f(<1 x ptr> %v) {
  %p = bitcast <1 x ptr> %v to ptr
  %i = ptrtoint ptr %p to i64
  ret i64 %i
}

; unchanged
define <1 x i64> @g(ptr %v) {
  %p = bitcast ptr %v to <1 x ptr>
  %i = ptrtoint <1 x ptr> %p to <1 x i64>
  ret <1 x i64> %i
}
