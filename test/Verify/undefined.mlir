// RUN: stow-opt %s --stow-plan-pipeline=lower=none | FileCheck %s --implicit-check-not=stow.reads_marked
// RUN: stow-opt %s --stow-plan-pipeline="lower=none host=arguments" > %t
// RUN: FileCheck %s --check-prefixes=CHECK,SWAPPED < %t
// RUN: stow-opt %t --stow-verify-plan -o /dev/null

// Planning does not excuse a swap that went missing before it.
// RUN: stow-opt %s --stow-insert-swaps=host=arguments | sed '/stow.swap_in %arg0/,+1d' \
// RUN:   | not stow-opt --stow-plan-memory --stow-verify-plan 2>&1 | FileCheck %s --check-prefix=LOST
// LOST: error: 'linalg.exp' needs a buffer that holds no data

// Only the read that the program itself leaves without data is marked.
// SWAPPED: stow.reads_marked
// CHECK: linalg.exp ins
// CHECK: memref.copy {{.*}} {stow.undefined}
!b = memref<16xf32>
func.func @f(%x: !b, %y: !b, %z: !b) {
  linalg.exp ins(%x : !b) outs(%y : !b)
  %empty = memref.alloc() : !b
  memref.copy %empty, %z : !b to !b
  return
}
