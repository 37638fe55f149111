; args: --passes=correlated-propagation
; The mask is idle only if the first lane is taken for 0. Then it must be 0.

; absent: undef
define <2 x i8> @masked() {
  %even = and <2 x i8> <i8 undef, i8 0>, <i8 -2, i8 -2>
  ret <2 x i8> %even
}
