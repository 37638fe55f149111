; args: --passes=argpromotion

%point = type { i16, double }

; check: @second(double %p.val)
; count: 1
define internal double @second(%point* %p) {
  %at = getelementptr %point, %point* %p, i32 0, i32 1
  %v = load double, double* %at
  ret double %v
}

; check: load double, double*
; check: call double @second(double %p.val)
define double @caller(%point* %p) {
  %v = call double @second(%point* %p)
  ret double %v
}
