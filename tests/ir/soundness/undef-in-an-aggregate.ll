; args: --passes=mem2reg
; The pieces of a value that one load puts together again come from one choice of its `undef`.

; check: freeze { i16, i16 } %pair
define i32 @stored({ i16, i16 } %pair) {
  %slot = alloca i32
  store { i16, i16 } %pair, ptr %slot
  %word = load i32, ptr %slot
  ret i32 %word
}

; check: freeze i32 %word
define { i16, i16 } @loaded(i32 %word) {
  %slot = alloca i32
  store i32 %word, ptr %slot
  %pair = load { i16, i16 }, ptr %slot
  ret { i16, i16 } %pair
}

; absent: freeze
define i32 @assembled(i16 %low, i16 %high) {
  %slot = alloca i32
  %half = insertvalue { i16, i16 } poison, i16 %low, 0
  %pair = insertvalue { i16, i16 } %half, i16 %high, 1
  store { i16, i16 } %pair, ptr %slot
  %word = load i32, ptr %slot
  ret i32 %word
}
