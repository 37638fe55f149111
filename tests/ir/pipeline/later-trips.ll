; What one trip through the passes makes possible, the next takes up.

declare void @keep(ptr)
declare i1 @more()
declare i8 @llvm.ucmp.i8.i32(i32, i32)

; Each slot can be promoted only once the one before has been. The blocks around them never change.
; absent: alloca
; check: ret i32 4
define i32 @cascade_in_a_large_function() {
entry:
  %slot1 = alloca i32
  %slot2 = alloca i32
  %slot3 = alloca i32
  %slot4 = alloca i32
  br label %wait1
wait1:
  %more1 = call i1 @more()
  br i1 %more1, label %wait1, label %wait2
wait2:
  %more2 = call i1 @more()
  br i1 %more2, label %wait2, label %wait3
wait3:
  %more3 = call i1 @more()
  br i1 %more3, label %wait3, label %wait4
wait4:
  %more4 = call i1 @more()
  br i1 %more4, label %wait4, label %wait5
wait5:
  %more5 = call i1 @more()
  br i1 %more5, label %wait5, label %wait6
wait6:
  %more6 = call i1 @more()
  br i1 %more6, label %wait6, label %wait7
wait7:
  %more7 = call i1 @more()
  br i1 %more7, label %wait7, label %wait8
wait8:
  %more8 = call i1 @more()
  br i1 %more8, label %wait8, label %wait9
wait9:
  %more9 = call i1 @more()
  br i1 %more9, label %wait9, label %wait10
wait10:
  %more10 = call i1 @more()
  br i1 %more10, label %wait10, label %wait11
wait11:
  %more11 = call i1 @more()
  br i1 %more11, label %wait11, label %wait12
wait12:
  %more12 = call i1 @more()
  br i1 %more12, label %wait12, label %wait13
wait13:
  %more13 = call i1 @more()
  br i1 %more13, label %wait13, label %wait14
wait14:
  %more14 = call i1 @more()
  br i1 %more14, label %wait14, label %wait15
wait15:
  %more15 = call i1 @more()
  br i1 %more15, label %wait15, label %wait16
wait16:
  %more16 = call i1 @more()
  br i1 %more16, label %wait16, label %wait17
wait17:
  %more17 = call i1 @more()
  br i1 %more17, label %wait17, label %wait18
wait18:
  %more18 = call i1 @more()
  br i1 %more18, label %wait18, label %wait19
wait19:
  %more19 = call i1 @more()
  br i1 %more19, label %wait19, label %wait20
wait20:
  %more20 = call i1 @more()
  br i1 %more20, label %wait20, label %use1
use1:
  store i32 1, ptr %slot1
  call i1 @more()
  %held1 = load i32, ptr %slot1
  %same1 = icmp eq i32 %held1, 1
  br i1 %same1, label %use2, label %leak2
leak2:
  call void @keep(ptr %slot2)
  br label %use2
use2:
  store i32 2, ptr %slot2
  call i1 @more()
  %held2 = load i32, ptr %slot2
  %same2 = icmp eq i32 %held2, 2
  br i1 %same2, label %use3, label %leak3
leak3:
  call void @keep(ptr %slot3)
  br label %use3
use3:
  store i32 3, ptr %slot3
  call i1 @more()
  %held3 = load i32, ptr %slot3
  %same3 = icmp eq i32 %held3, 3
  br i1 %same3, label %use4, label %leak4
leak4:
  call void @keep(ptr %slot4)
  br label %use4
use4:
  store i32 4, ptr %slot4
  call i1 @more()
  %held4 = load i32, ptr %slot4
  ret i32 %held4
}

; The comparison can replace the call only when the store has gone.
; check: icmp ult i32 %a, %b
; count: 2
define i1 @last_use_of_a_call(i32 %a, i32 %b) {
  %unread = alloca [4 x i8]
  %order = call i8 @llvm.ucmp.i8.i32(i32 %a, i32 %b)
  %less = icmp eq i8 %order, -1
  %place = getelementptr i8, ptr %unread, i32 %a
  store i8 %order, ptr %place
  ret i1 %less
}

; The comparison can move into the phi only once the dead store has gone, and with it a user of the phi's operand.
; absent: zext
; check: phi i1
define i1 @operand_of_a_phi_loses_a_user(i1 %go, i8 %tag, ptr %out) {
entry:
  br i1 %go, label %tagged, label %join
tagged:
  call void @keep(ptr %out)
  %wide = zext i8 %tag to i32
  store i32 %wide, ptr %out
  store i32 0, ptr %out
  br label %join
join:
  %kind = phi i32 [ %wide, %tagged ], [ -1, %entry ]
  %set = icmp sgt i32 %kind, 0
  ret i1 %set
}

; Nothing is gained by spelling the field again, so the trips end.
; count: 3
define i1 @overflow_with_undef(i16 %x) {
  %checked = call { i16, i1 } @llvm.sadd.with.overflow.i16(i16 %x, i16 undef)
  %overflows = extractvalue { i16, i1 } %checked, 1
  ret i1 %overflows
}

declare { i16, i1 } @llvm.sadd.with.overflow.i16(i16, i16)
