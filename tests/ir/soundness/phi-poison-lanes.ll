declare void @use(i16)
declare i16 @src()

; A scalar phi would do for the scalar user, but would spread one poison lane to both.
; check: phi <2 x i8>
define <2 x i8> @f(i1 %c, i1 %k, <2 x i8> %v, ptr %out) {
entry:
  br i1 %c, label %m, label %n
n:
  br i1 %k, label %b, label %d
b:
  %x = call i16 @src()
  %xx = bitcast i16 %x to <2 x i8>
  br label %m
d:
  %y = load i16, ptr %out
  %z = mul i16 %y, %y
  %yy = bitcast i16 %z to <2 x i8>
  br label %m
m:
  %phi = phi <2 x i8> [ %v, %entry ], [ %xx, %b ], [ %yy, %d ]
  %i = bitcast <2 x i8> %phi to i16
  call void @use(i16 %i) memory(none) nounwind
  ret <2 x i8> %phi
}
