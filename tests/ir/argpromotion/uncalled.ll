; The new parameter has the type of the old one, and there is no caller to show that it means something else.
; args: --passes=argpromotion

; check: ret ptr %box.val
; unverified: nothing calls it
define internal ptr @unbox(ptr %box) {
  %inner = load ptr, ptr %box
  ret ptr %inner
}
