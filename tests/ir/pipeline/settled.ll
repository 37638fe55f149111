; What the passes for the back end bring to light is taken in the same run, and a second run undoes none of their work.
target triple = "x86_64-unknown-linux-gnu"

declare void @use(i64)

; Its header is short enough to copy only once the index has sunk into the body.
; check: store ptr
; check: br i1 %more, label %body, label %done
define ptr @rotates_after_sinking(ptr %state, ptr %to, i32 %count) {
entry:
  br label %head
head:
  %left = phi i32 [ %count, %entry ], [ %fewer, %body ]
  %fewer = add nsw i32 %left, -1
  %scaled = mul i32 %fewer, %count
  %index = xor i32 %scaled, 5
  %more = icmp ne i32 %left, 0
  %top = load ptr, ptr %state
  br i1 %more, label %body, label %done
body:
  %slot = getelementptr inbounds ptr, ptr %to, i32 %index
  store ptr %top, ptr %slot
  br label %head
done:
  ret ptr %top
}

; No rule makes one test of these, so they are not joined only to be split again.
; unchanged
define void @tests_of_other_variables(i64 %x, i64 %y) {
entry:
  %set = icmp ne i64 %x, 255
  br i1 %set, label %second, label %done
second:
  %apart = icmp ne i64 %x, %y
  br i1 %apart, label %then, label %done
then:
  tail call void @use(i64 %x)
  br label %done
done:
  ret void
}
