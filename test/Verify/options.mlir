// RUN: stow-opt %s --stow-verify-plan="budget=128 host-budget=64 alignment=32" -o /dev/null
// RUN: not stow-opt %s --stow-verify-plan=budget=127 2>&1 | FileCheck %s --check-prefix=DEVICE
// RUN: not stow-opt %s --stow-verify-plan=host-budget=63 2>&1 | FileCheck %s --check-prefix=HOST
// RUN: not stow-opt %s --stow-verify-plan=alignment=64 2>&1 | FileCheck %s --check-prefix=ALIGN
// RUN: not stow-opt %s --stow-verify-plan="budget=128 count=arguments,constants,stack" 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: not stow-opt %s --stow-verify-plan=budget=much 2>&1 | FileCheck %s --check-prefix=BAD
// RUN: echo "" | stow-opt --stow-plan-pipeline="budget=128 host-budget=64 count=stack" --dump-pass-pipeline 2>&1 | FileCheck %s --check-prefix=PIPELINE

// DEVICE: error: the plan of @f takes at least 128 bytes of pool "device", which has 127
// HOST: error: the plan of @f takes at least 64 bytes of pool "host", which has 63
// ALIGN: error: the slot's offset 32 is not a multiple of the alignment 64
// COUNT: error: the plan of @f takes at least 135 bytes
// BAD: error: budget 'much' is not a number of bytes
// PIPELINE: stow-verify-plan{alignment=64 budget=128 count={stack} host-budget=64}
memref.global "private" constant @table : memref<2xi8> = dense<1>
func.func @f(%x: memref<1xi8>, %far: memref<8xi8> {stow.pool = "host"}) {
  %arena = stow.arena "device" alignment 64 : memref<128xi8>
  %host = stow.arena "host" alignment 64 : memref<64xi8>
  %a = stow.slot %arena[32] : memref<128xi8> to memref<4xf32>
  %table = memref.get_global @table : memref<2xi8>
  %stack = memref.alloca() : memref<4xi8>
  return
}
