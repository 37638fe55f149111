; args: -O1

declare void @use(i32)

; check: ret i32 %x
; count: 1
define i32 @takes_what_gains_at_once(i32 %x, i32 %y) {
  %slot = alloca i32
  %sum = add i32 %x, %y
  store i32 %sum, ptr %slot
  %again = load i32, ptr %slot
  %rest = sub i32 %again, %y
  ret i32 %rest
}

; The default finds that the volume can use the floor.
; check: %front = mul
; count: 5
define i32 @searches_no_region(i32 %width, i32 %height, i32 %depth) {
  %front = mul i32 %width, %height
  %volume = mul i32 %front, %depth
  call void @use(i32 %volume)
  %floor = mul i32 %width, %depth
  ret i32 %floor
}

; The default writes this as `slt 8`, which costs the same.
; check: icmp sle i32 %x, 7
define i1 @keeps_a_form_of_equal_cost(i32 %x) {
  %small = icmp sle i32 %x, 7
  ret i1 %small
}
