// The arena takes 192 bytes, or 128 with a swap. The arguments take 16 and at
// most 32, the constant 8, and the stack 4.

// RUN: stow-opt %s --stow-plan-pipeline="budget=252 count=arguments,constants,stack lower=none" | FileCheck %s --check-prefix=STAYS
// RUN: stow-opt %s --stow-plan-pipeline="budget=251 count=arguments,constants,stack lower=none" | FileCheck %s --check-prefix=SWAPS
// STAYS-NOT: stow.swap
// SWAPS: stow.swap_out

// CHECK: the least budget that works is [[LEAST]]{{$}}

// RUN: not stow-opt %s --stow-plan-pipeline="budget=1 count=arguments" 2>&1 | FileCheck %s -DLEAST=176
// RUN: not stow-opt %s --stow-plan-pipeline="budget=1 count=constants" 2>&1 | FileCheck %s -DLEAST=136
// RUN: not stow-opt %s --stow-plan-pipeline="budget=1 count=stack" 2>&1 | FileCheck %s -DLEAST=132

// What lives on the host is not counted.
// RUN: not stow-opt %s --stow-plan-pipeline="budget=1 count=constants host=constants" 2>&1 | FileCheck %s -DLEAST=128

// RUN: not stow-opt %s --stow-plan-pipeline="count=results" 2>&1 | FileCheck %s --check-prefix=WORD
// WORD: count takes arguments, constants, stack, but has 'results'

// RUN: stow-opt %s --stow-plan-pipeline="budget=128 host-budget=64" -o /dev/null
// RUN: not stow-opt %s --stow-plan-pipeline="budget=128 host-budget=63" 2>&1 | FileCheck %s --check-prefix=HOST
// HOST: @f needs 64 bytes of pool "host", which has 63

!b = memref<16xf32>
memref.global "private" constant @table : memref<2xf32> = dense<1.0>
func.func private @use(!b)
func.func private @busy(memref<32xf32>)

func.func private @look_up(%i: index) -> f32 {
  %table = memref.get_global @table : memref<2xf32>
  %x = memref.load %table[%i] : memref<2xf32>
  return %x : f32
}

func.func @f(%fixed: memref<4xf32>, %bounded: memref<?xf32> {stow.bound = [8]}, %i: index) {
  %stack = memref.alloca() : memref<f32>
  %x = call @look_up(%i) : (index) -> f32
  %a = memref.alloc() : !b
  call @use(%a) : (!b) -> ()
  %t = memref.alloc() : memref<32xf32>
  call @busy(%t) : (memref<32xf32>) -> ()
  call @use(%a) : (!b) -> ()
  return
}
