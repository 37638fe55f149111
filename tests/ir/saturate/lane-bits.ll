; Known bits pass through a cast to other lanes.

; count: 3
define <4 x i8> @cut(<2 x i16> %v) {
  %low = and <2 x i16> %v, splat (i16 1795)
  %lanes = bitcast <2 x i16> %low to <4 x i8>
  %r = and <4 x i8> %lanes, splat (i8 7)
  ret <4 x i8> %r
}

; count: 4
define <4 x i8> @one_half_has_more(<2 x i16> %v) {
  %low = and <2 x i16> %v, splat (i16 3843)
  %lanes = bitcast <2 x i16> %low to <4 x i8>
  %r = and <4 x i8> %lanes, splat (i8 7)
  ret <4 x i8> %r
}

; check: ret i16 0
define i16 @joined(<2 x i8> %v) {
  %high = lshr <2 x i8> %v, splat (i8 1)
  %word = bitcast <2 x i8> %high to i16
  %signs = and i16 %word, -32640
  ret i16 %signs
}
