; Nothing is known of this target's sizes or byte order.
target triple = "abacus-none-elf"

@word = constant i16 258

; unchanged
define i8 @first_byte() {
  %v = load i8, ptr @word
  ret i8 %v
}
