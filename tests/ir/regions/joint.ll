; What takes several results, or several steps that gain nothing, to find.

declare void @keep(i16)
declare void @keep.float(float)

; Neither xor gains alone from sharing %p ^ %q.
; count: 6
define void @shared_pair(i16 %p, i16 %q, i16 %r, i16 %s) {
  %pr = xor i16 %p, %r
  %first = xor i16 %pr, %q
  %qs = xor i16 %q, %s
  %second = xor i16 %qs, %p
  call void @keep(i16 %first)
  call void @keep(i16 %second)
  ret void
}

; check: %late = mul i16 %p, %q
; check: %early = mul i16
; count: 5
define void @later_value_moves_up(i16 %p, i16 %q, i16 %r) {
  %pr = mul i16 %p, %r
  %early = mul i16 %pr, %q
  call void @keep(i16 %early)
  %late = mul i16 %p, %q
  call void @keep(i16 %late)
  ret void
}

; The product must be multiplied out before anything cancels.
; count: 2
define i16 @expands_then_cancels(i16 noundef %p, i16 noundef %q, i16 noundef %r) {
  %sum = add i16 %q, %r
  %all = mul i16 %sum, %p
  %part = mul i16 %p, %r
  %rest = sub i16 %all, %part
  ret i16 %rest
}

; An instruction that is not regrouped keeps its flags.
; check: %kept = mul nsw i16 %r, %r
; count: 7
define void @survivor(i16 noundef %p, i16 noundef %q, i16 noundef %r, i16 noundef %s) {
  %kept = mul nsw i16 %r, %r
  %pr = add i16 %p, %kept
  %first = add i16 %pr, %q
  %qs = add i16 %q, %s
  %second = add i16 %qs, %p
  call void @keep(i16 %first)
  call void @keep(i16 %second)
  ret void
}

; Sharing %p + %q would compute it on the path that needs neither sum.
; unchanged
define void @no_path_pays(i16 %p, i16 %q, i16 %r, i16 %s, i8 %which) {
entry:
  switch i8 %which, label %done [
    i8 0, label %one
    i8 1, label %other
  ]
one:
  %pr = add i16 %p, %r
  %first = add i16 %pr, %q
  call void @keep(i16 %first)
  br label %done
other:
  %qs = add i16 %q, %s
  %second = add i16 %qs, %p
  store i16 %second, ptr @sink
  br label %done
done:
  ret void
}

@sink = global i16 0

; count: 6
; unverified: regrouped sums round differently
define void @fast_pair(float %p, float %q, float %r, float %s) {
  %pr = fadd reassoc nsz float %p, %r
  %first = fadd reassoc nsz float %pr, %q
  %qs = fadd reassoc nsz float %q, %s
  %second = fadd reassoc nsz float %qs, %p
  call void @keep.float(float %first)
  call void @keep.float(float %second)
  ret void
}

; Regrouping a sum takes nsz too.
; unchanged
define void @signed_zeros(float %p, float %q, float %r, float %s) {
  %pr = fadd reassoc float %p, %r
  %first = fadd reassoc float %pr, %q
  %qs = fadd reassoc float %q, %s
  %second = fadd reassoc float %qs, %p
  call void @keep.float(float %first)
  call void @keep.float(float %second)
  ret void
}

; The product in the other arm stays where it is, and does not hold this one back.
; check: %area = mul i16 %w, %d
; count: 10
define void @twin_in_another_arm(i16 %w, i16 %d, i16 %h, i8 %kind, ptr %out) {
  switch i8 %kind, label %none [i8 1, label %box i8 7, label %other]
box:
  %side = mul i16 %w, %h
  %volume = mul i16 %side, %d
  store i16 %volume, ptr %out
  %floor = mul i16 %w, %d
  call void @keep(i16 %floor)
  ret void
other:
  %area = mul i16 %w, %d
  store volatile i16 %area, ptr %out
  ret void
none:
  ret void
}
