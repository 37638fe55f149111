; args: --passes=load-elim

; check: ret i32 %one
; absent: !range
define i32 @same_choice(ptr %p, ptr %q, i32 %x, i1 %c) {
entry:
  br i1 %c, label %first, label %between
first:
  %a = load i32, ptr %p, !range !0
  br label %between
between:
  %one = phi i32 [ %a, %first ], [ %x, %entry ]
  br i1 %c, label %second, label %done
second:
  %b = load i32, ptr %p
  br label %done
done:
  %two = phi i32 [ %x, %between ], [ %b, %second ]
  ret i32 %two
}

; unchanged
define i32 @written_between(ptr %p, ptr %q, i32 %x, i1 %c) {
entry:
  br i1 %c, label %first, label %between
first:
  %a = load i32, ptr %p
  br label %between
between:
  %one = phi i32 [ %a, %first ], [ %x, %entry ]
  store i32 %one, ptr %q
  br i1 %c, label %second, label %done
second:
  %b = load i32, ptr %p
  br label %done
done:
  %two = phi i32 [ %x, %between ], [ %b, %second ]
  ret i32 %two
}

; unchanged
define i32 @other_address(ptr %p, ptr %q, i32 %x, i1 %c) {
entry:
  br i1 %c, label %first, label %between
first:
  %a = load i32, ptr %p
  br label %between
between:
  %one = phi i32 [ %a, %first ], [ %x, %entry ]
  br i1 %c, label %second, label %done
second:
  %b = load i32, ptr %q
  br label %done
done:
  %two = phi i32 [ %x, %between ], [ %b, %second ]
  ret i32 %two
}

!0 = !{i32 0, i32 9}
