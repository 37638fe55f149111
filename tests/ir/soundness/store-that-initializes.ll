; args: --passes=dse
; A store of poison stays where it keeps the promise of `initializes`.

; check: store i16 poison, ptr %promised
; count: 2
define void @fill(ptr initializes((0, 2)) %promised, ptr %plain) {
  store i16 poison, ptr %promised, align 2
  store i16 poison, ptr %plain, align 2
  ret void
}
