; The dialect of LLVM 14: typed pointers, and constant expressions that later versions dropped.
%node = type { i32, %node* }

@head = global %node { i32 1, %node* @head }
@far = addrspace(2) global [2 x i8*] zeroinitializer
@entry = alias i8, bitcast (%node* @head to i8*)

declare void (i32)* @handler(i8*, ...)
declare i32 @llvm.smax.i32(i32, i32)

define i32 @walk(%node* %n, <2 x %node*> %ns) {
  %slot = alloca %node*, align 8
  %link = getelementptr inbounds %node, %node* %n, i64 0, i32 1
  %links = getelementptr %node, <2 x %node*> %ns, i64 0, i32 1
  %next = load %node*, %node** %link, align 8
  store %node* %next, %node** %slot, align 8
  %bytes = bitcast %node* %next to i8*
  %f = call void (i32)* (i8*, ...) @handler(i8* %bytes)
  call void %f(i32 1)
  %x = call i32 bitcast (void (i32)* (i8*, ...)* @handler to i32 ()*)()
  %y = call i32 @llvm.smax.i32(i32 %x, i32 0)
  ret i32 %y
}

define <2 x i8> @expressions(i64* %p, <vscale x 1 x i8>* %q) {
  store i64 select (i1 icmp ult (%node* @head, %node* inttoptr (i64 64 to %node*)), i64 1, i64 2), i64* %p
  store i64 udiv exact (i64 ptrtoint (%node* @head to i64), i64 3), i64* %p
  store i64 extractvalue ({ i64 } { i64 4 }, 0), i64* %p
  store i8* null, i8* addrspace(2)* getelementptr inbounds ([2 x i8*], [2 x i8*] addrspace(2)* @far, i64 0, inrange i64 1)
  ret <2 x i8> <i8 5, i8 5>
}
