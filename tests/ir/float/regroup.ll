; Sums and products under reassoc and nsz.
; args: --passes=saturate

; unverified: `reassoc` allows another rounding
define float @like_terms(float %x, float %y) {
  ; check: fmul fast float %x, 1.5
  ; count: 2
  %a = fmul fast float %x, 5.0
  %b = fadd fast float %a, %a
  %r = fadd fast float %b, %a
  ret float %r
}

; unverified: `reassoc` allows another rounding
define float @cancels_at_a_distance(float %x, float %y) {
  ; check: fadd fast float %y, 7.0
  ; count: 2
  %a = fadd fast float %x, 7.0
  %b = fadd fast float %y, %a
  %c = fneg float %x
  %r = fadd fast float %b, %c
  ret float %r
}

; unverified: `reassoc` allows another rounding
define float @common_square(float %x, float %y, float %z) {
  ; count: 4
  %a = fmul fast float %x, %y
  %b = fmul fast float %a, %x
  %c = fmul fast float %x, %z
  %d = fmul fast float %x, %c
  %r = fadd fast float %b, %d
  ret float %r
}

; unverified: `reassoc` allows another rounding
define float @squaring(float %x, float %y) {
  ; count: 3
  %a = fmul fast float %x, %x
  %b = fmul fast float %a, %x
  %r = fmul fast float %b, %x
  ret float %r
}

; unverified: `reassoc` allows another rounding
define float @all_negative(float %x, float %y) {
  ; check: fsub fast float -3.0
  ; count: 2
  %a = fsub fast float -1.0, %x
  %r = fsub fast float %a, 2.0
  ret float %r
}

; unverified: `reassoc` allows another rounding
define float @gathers_constants(float %x, float %y) {
  ; check: fadd reassoc nsz float %x, 3.0
  %a = fadd reassoc nsz float %x, 1.0
  %r = fadd reassoc nsz float %a, 2.0
  ret float %r
}

define float @inner_is_strict(float %x, float %y) {
  ; unchanged
  %a = fadd float %x, 1.0
  %r = fadd fast float %a, 2.0
  ret float %r
}

define half @would_overflow(half %x) {
  ; unchanged
  %a = fmul fast half %x, 1024.0
  %r = fmul fast half %a, 1024.0
  ret half %r
}

; unverified: `reassoc` allows another rounding
define <2 x float> @lanes_differ(<2 x float> %x) {
  ; check: <float 3.000000e+00, float 8.000000e+00>
  ; count: 2
  %a = fmul reassoc <2 x float> %x, <float 1.0, float 2.0>
  %r = fmul reassoc <2 x float> %a, <float 3.0, float 4.0>
  ret <2 x float> %r
}
