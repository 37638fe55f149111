; In a large function, a shape that has given nothing does not hide one that only looks like it.

declare void @use(i32)
declare void @take(float)
declare i32 @next()

; check: call void @use(i32 %g)
; check: call void @use(i32 %low)
; check: zext i8 %natural
; check: load float, ptr %q
; check: store float %real
define void @alike(i32 %a, i32 %b, i32 %c, i32 %g, i32 %h, i32 %j, i32 %k, i8 %any, i8 %natural, ptr %p, ptr %q, float %real) {
entry:
  %n0 = call i32 @next()
  call void @use(i32 %n0)
  %n1 = call i32 @next()
  call void @use(i32 %n1)
  %n2 = call i32 @next()
  call void @use(i32 %n2)
  %n3 = call i32 @next()
  call void @use(i32 %n3)
  %n4 = call i32 @next()
  call void @use(i32 %n4)
  %n5 = call i32 @next()
  call void @use(i32 %n5)
  %n6 = call i32 @next()
  call void @use(i32 %n6)
  %n7 = call i32 @next()
  call void @use(i32 %n7)
  %n8 = call i32 @next()
  call void @use(i32 %n8)
  %n9 = call i32 @next()
  call void @use(i32 %n9)
  %n10 = call i32 @next()
  call void @use(i32 %n10)
  %n11 = call i32 @next()
  call void @use(i32 %n11)
  %n12 = call i32 @next()
  call void @use(i32 %n12)
  %n13 = call i32 @next()
  call void @use(i32 %n13)
  %n14 = call i32 @next()
  call void @use(i32 %n14)
  %n15 = call i32 @next()
  call void @use(i32 %n15)
  %n16 = call i32 @next()
  call void @use(i32 %n16)
  %n17 = call i32 @next()
  call void @use(i32 %n17)
  %n18 = call i32 @next()
  call void @use(i32 %n18)
  %n19 = call i32 @next()
  call void @use(i32 %n19)
  %n20 = call i32 @next()
  call void @use(i32 %n20)
  %n21 = call i32 @next()
  call void @use(i32 %n21)
  %n22 = call i32 @next()
  call void @use(i32 %n22)
  %n23 = call i32 @next()
  call void @use(i32 %n23)
  %sum = add i32 %a, %b
  %other = sub i32 %sum, %c
  call void @use(i32 %other)
  %again = add i32 %g, %h
  %same = sub i32 %again, %h
  call void @use(i32 %same)
  %idle.mask = and i32 %j, 255
  %shifted = lshr i32 %idle.mask, 1
  %bit = and i32 %shifted, 3
  call void @use(i32 %bit)
  %mask = and i32 %k, 255
  %low = lshr i32 %mask, 1
  %all = and i32 %low, 127
  call void @use(i32 %all)
  %signed = sext i8 %any to i32
  call void @use(i32 %signed)
  %holds = icmp sgt i8 %natural, -1
  call void @llvm.assume(i1 %holds)
  call void @use(i32 0)
  %wide = sext i8 %natural to i32
  call void @use(i32 %wide)
  %fixed = load volatile i32, ptr %p
  %first = bitcast i32 %fixed to float
  call void @take(float %first)
  %free = load i32, ptr %q
  %second = bitcast i32 %free to float
  call void @take(float %second)
  %bits = bitcast float %real to i32
  store i32 %bits, ptr %p
  ret void
}

declare void @llvm.assume(i1)
