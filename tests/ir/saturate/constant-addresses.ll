@text = constant [8 x i8] c"abcdefg\00"
@other = global i8 0

; check: ret i64 5
define i64 @length_of_a_literal() {
  %end = getelementptr inbounds i8, ptr @text, i64 5
  %high = ptrtoint ptr %end to i64
  %low = ptrtoint ptr @text to i64
  %length = sub i64 %high, %low
  ret i64 %length
}

; unchanged
define i64 @between_two_globals() {
  %distance = sub i64 ptrtoint (ptr @text to i64), ptrtoint (ptr @other to i64)
  ret i64 %distance
}
