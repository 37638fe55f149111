; args: --passes=repeat(saturate)

@table = global [8 x i32] zeroinitializer

declare void @touch()

; check: getelementptr inbounds i8, ptr %p, i64 20
; count: 2
define ptr @offsets_add_up(ptr %p) {
  %row = getelementptr inbounds [4 x i32], ptr %p, i64 1
  %cell = getelementptr inbounds i32, ptr %row, i64 1
  ret ptr %cell
}

; check: getelementptr i8, ptr %p, i64 12
define ptr @inbounds_needs_both(ptr %p) {
  %far = getelementptr i8, ptr %p, i64 100
  %near = getelementptr inbounds i8, ptr %far, i64 -88
  ret ptr %near
}

; check: ptr %p, i64 %i, i64 8
; count: 2
define ptr @field_of_an_element(ptr %p, i64 %i) {
  %element = getelementptr inbounds { i64, i64, i64 }, ptr %p, i64 %i
  %field = getelementptr inbounds i8, ptr %element, i64 8
  ret ptr %field
}

; count: 1
define ptr @constant_address() {
  %third = getelementptr inbounds [8 x i32], ptr @table, i64 0, i64 2
  ret ptr %third
}

; check: ret i64 %n
define i64 @difference(ptr %p, i64 %n) {
  %end = getelementptr i8, ptr %p, i64 %n
  %to = ptrtoint ptr %end to i64
  %from = ptrtoint ptr %p to i64
  %len = sub i64 %to, %from
  ret i64 %len
}

; check: icmp slt i64 %i, %j
define i1 @order(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %b = getelementptr inbounds i32, ptr %p, i64 %j
  %before = icmp ult ptr %a, %b
  ret i1 %before
}

; check: icmp eq i64 %n, 0
define i1 @empty(ptr %p, i64 %n) {
  %end = getelementptr i8, ptr %p, i64 %n
  %none = icmp eq ptr %end, %p
  ret i1 %none
}

; check: icmp ne ptr %p, null
define i1 @address_is_zero(ptr %p) {
  %bits = ptrtoint ptr %p to i64
  %some = icmp ne i64 %bits, 0
  ret i1 %some
}

; check: ret i64 %x
define i64 @integer_round_trip(i64 %x) {
  %p = inttoptr i64 %x to ptr
  %back = ptrtoint ptr %p to i64
  ret i64 %back
}

; unchanged
define ptr @pointer_round_trip(ptr %p) {
  %bits = ptrtoint ptr %p to i64
  %back = inttoptr i64 %bits to ptr
  ret ptr %back
}

; check: ret i32 %v
define i32 @forwarded(ptr %p, i32 %v) {
  store i32 %v, ptr %p
  %back = load i32, ptr %p
  ret i32 %back
}

; unchanged
define i32 @clobbered(ptr %p) {
  %before = load i32, ptr %p
  call void @touch()
  %after = load i32, ptr %p
  %change = sub i32 %after, %before
  ret i32 %change
}

; check: ret { ptr, i32 } %pair
define { ptr, i32 } @rebuilt({ ptr, i32 } %pair) {
  %first = extractvalue { ptr, i32 } %pair, 0
  %second = extractvalue { ptr, i32 } %pair, 1
  %half = insertvalue { ptr, i32 } poison, ptr %first, 0
  %whole = insertvalue { ptr, i32 } %half, i32 %second, 1
  ret { ptr, i32 } %whole
}

; check: ret i8 %a
define i8 @field(i8 %a, i8 %b) {
  %half = insertvalue [2 x i8] poison, i8 %a, 0
  %whole = insertvalue [2 x i8] %half, i8 %b, 1
  %first = extractvalue [2 x i8] %whole, 0
  ret i8 %first
}

; check: ret i8 %x
define i8 @lane(<2 x i8> %v, i8 %x) {
  %with = insertelement <2 x i8> %v, i8 %x, i32 0
  %swapped = shufflevector <2 x i8> %with, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %second = extractelement <2 x i8> %swapped, i32 1
  ret i8 %second
}

; check: shufflevector
; count: 2
define <2 x i8> @gathered(<2 x i8> %v, <2 x i8> %w) {
  %a = extractelement <2 x i8> %v, i32 1
  %b = extractelement <2 x i8> %w, i32 0
  %half = insertelement <2 x i8> poison, i8 %a, i32 0
  %whole = insertelement <2 x i8> %half, i8 %b, i32 1
  ret <2 x i8> %whole
}
