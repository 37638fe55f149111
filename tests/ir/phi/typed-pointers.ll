; args: --passes=repeat(saturate)

@count = global i32 0

; check: phi float*
; check: bitcast (i32* @count to float*)
; count: 4
define float* @constant_cast(i1 %c, float* %p) {
entry:
  br i1 %c, label %given, label %join
given:
  %raw = bitcast float* %p to i32*
  br label %join
join:
  %either = phi i32* [ @count, %entry ], [ %raw, %given ]
  %typed = bitcast i32* %either to float*
  ret float* %typed
}

; check: load float, float* %p
; count: 2
define float @load_through_casts(float* %p) {
  %raw = bitcast float* %p to i32*
  %bits = load i32, i32* %raw
  %value = bitcast i32 %bits to float
  ret float %value
}
