; args: --passes=verify

; unchanged
define i32 @even_unreachable_code_stays(i32 %x) {
  %same   =   add i32 %x, 0 ; and so does this comment
  ret i32 %same

dead:
  br label %dead
}
