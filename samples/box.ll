; The volume of a box can be had from the area of its floor, which is only computed later.
define i32 @box(i32 %width, i32 %depth, i32 %height, ptr %out) {
  %front = mul i32 %width, %height
  %volume = mul i32 %front, %depth
  store i32 %volume, ptr %out
  %floor = mul i32 %width, %depth
  ret i32 %floor
}
