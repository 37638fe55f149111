; args: --passes=indvars

; check: getelementptr i32, i32* %from, i64 %n
; absent: bitcast
; absent: %left
define void @fill(i32* noundef %from, i8 noundef %count) {
entry:
  %n = zext i8 %count to i64
  br label %loop
loop:
  %left = phi i64 [ %n, %entry ], [ %fewer, %body ]
  %at = phi i32* [ %from, %entry ], [ %next, %body ]
  %more = icmp ne i64 %left, 0
  br i1 %more, label %body, label %done
body:
  store i32 1, i32* %at
  %next = getelementptr inbounds i32, i32* %at, i64 1
  %fewer = add i64 %left, -1
  br label %loop
done:
  ret void
}
