; The operand of a cast is not its lanes.
; unchanged
define <2 x i1> @f() {
  %r = fcmp oeq <2 x float> bitcast (i64 1065353216 to <2 x float>), splat (float 1.0)
  ret <2 x i1> %r
}

; unchanged
define i1 @g() {
  %r = fcmp ogt double bitcast (<2 x i32> <i32 1072693248, i32 1072693248> to double), 0.5
  ret i1 %r
}

; unchanged
define <2 x i1> @h() {
  %r = fcmp ogt <2 x float> bitcast (<4 x i16> splat (i16 16256) to <2 x float>), splat (float 0.5)
  ret <2 x i1> %r
}
