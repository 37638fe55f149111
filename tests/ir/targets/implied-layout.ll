; Without a data layout, that of the triple counts.
target triple = "powerpc-unknown-linux-gnu"

@record = constant { i8, i64, ptr, i16 } { i8 1, i64 2, ptr null, i16 258 }

; check: ret i8 1
define i8 @high_byte_of_the_last_field() {
  %p = getelementptr i8, ptr @record, i32 20
  %v = load i8, ptr %p
  ret i8 %v
}
