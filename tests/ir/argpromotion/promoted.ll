; args: --passes=argpromotion

declare void @note(i32)
declare i32 @personality(...)
declare ptr @allocate(i64)

; check: @fields(i32 %p.val, i64 %p.val
; absent: load
define internal fastcc i64 @fields(ptr noundef %p) {
  %at = getelementptr i8, ptr %p, i64 8
  %b = load i64, ptr %at, align 8
  %a = load i32, ptr %p, align 4, !range !0
  call void @note(i32 %a)
  ret i64 %b
}

; check: @relay(i32 %q.val, i64 %q.val
; absent: load
define internal i64 @relay(ptr %q, ptr %unused) {
  %r = call fastcc i64 @fields(ptr noundef %q)
  ret i64 %r
}

; check: load i32, ptr %p, align 4, !range !0
; check: load i64
; check: invoke i64 @relay(i32
; check: [ "deopt"(i32 7) ]
define i64 @top(ptr %p) personality ptr @personality {
entry:
  %r = invoke i64 @relay(ptr %p, ptr null) [ "deopt"(i32 7) ] to label %fine unwind label %pad
fine:
  ret i64 %r
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}

; Every caller passes a slot: the load cannot fault, and the store cannot reach it.
; check: @guarded(i1 %c, ptr %out, i32 %in.val)
define internal i32 @guarded(i1 %c, ptr %out, ptr %in) {
entry:
  store i32 0, ptr %out
  br i1 %c, label %read, label %skip
read:
  %v = load i32, ptr %in
  ret i32 %v
skip:
  ret i32 0
}

; check: @copy(i32 %s.val)
; check: alloca { i32, i32 }
define internal i32 @copy(ptr byval({ i32, i32 }) align 4 %s) {
  %old = load i32, ptr %s
  store i32 5, ptr %s
  %new = load i32, ptr %s
  %r = add i32 %old, %new
  ret i32 %r
}

; check: @rotate(i32 %a.val, i32 %b.val, i8 %n)
; check: call i32 @rotate(i32 %b.val, i32 %a.val, i8 %m)
define internal i32 @rotate(ptr %a, ptr %b, i8 %n) {
entry:
  %stop = icmp eq i8 %n, 0
  br i1 %stop, label %last, label %more
last:
  %v = load i32, ptr %a
  ret i32 %v
more:
  %m = lshr i8 %n, 1
  %r = call i32 @rotate(ptr %b, ptr %a, i8 %m)
  ret i32 %r
}

; check: @sized(i64 %size) allocsize(0)
; unverified: the validator does not follow `allocsize` to a parameter that moved
define internal ptr @sized(ptr %arena, i64 %size) allocsize(1) {
  %p = call ptr @allocate(i64 %size)
  ret ptr %p
}

; What it writes through the loaded pointer is an argument's memory now.
; check: @indirect(ptr %p.val)
; absent: memory(
define internal void @indirect(ptr %p) memory(readwrite, argmem: read) {
  %q = load ptr, ptr %p
  store i32 1, ptr %q
  ret void
}

define i32 @slots(i1 %c, ptr %out, i8 %n, ptr %table) {
  %s = alloca { i32, i32 }
  %t = alloca i32
  store i32 4, ptr %s
  store i32 9, ptr %t
  %g = call i32 @guarded(i1 %c, ptr %out, ptr %s)
  %k = call i32 @copy(ptr byval({ i32, i32 }) align 4 %s)
  %r = call i32 @rotate(ptr %s, ptr %t, i8 %n)
  %p = call ptr @sized(ptr null, i64 8)
  call void @indirect(ptr %table)
  %gk = add i32 %g, %k
  %sum = add i32 %gk, %r
  ret i32 %sum
}

!0 = !{i32 0, i32 100}
