; args: --passes=simplifycfg
; No convergent call may come before the heart of a loop in its block.

declare token @llvm.experimental.convergence.anchor()
declare token @llvm.experimental.convergence.loop()
declare void @barrier() convergent

; unchanged
define void @once() convergent {
entry:
  %outer = call token @llvm.experimental.convergence.anchor()
  br label %heart

heart:
  %inner = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
  call void @barrier() [ "convergencectrl"(token %inner) ]
  ret void
}
