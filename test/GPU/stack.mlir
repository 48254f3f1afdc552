// Six threads need 4,000 bytes of stack each, which the budget must count.

// REQUIRES: nvptx
// RUN: stow-opt %s --stow-plan-pipeline | %execute | FileCheck %s
// RUN: stow-opt %s --stow-plan-pipeline="lower=gpu budget=24KiB" | %on_gpu | FileCheck %s
// RUN: not stow-opt %s --stow-plan-pipeline="lower=gpu budget=23KiB" 2>&1 | FileCheck %s --check-prefix=OVER
// RUN: not stow-gpu %s --budget=23KiB -o %t 2>&1 | FileCheck %s --check-prefix=OVER
// RUN: not stow-opt %s --stow-lower-gpu 2>&1 | FileCheck %s --check-prefix=UNPREPARED

// OVER: error: {{.*}} 23552
// UNPREPARED: error: {{.*}} each thread needs 4016 bytes of stack, and has 512

// CHECK:      {{^}}3{{$}}
// CHECK-NEXT: {{^}}39{{$}}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : index
  %terms = memref.alloca() : memref<3xindex>
  %sums = memref.alloca() : memref<2x3xindex>
  linalg.fill ins(%c1 : index) outs(%terms : memref<3xindex>)
  linalg.fill ins(%zero : index) outs(%sums : memref<2x3xindex>)
  linalg.generic {indexing_maps = [affine_map<(i, k, j) -> (k)>, affine_map<(i, k, j) -> (i, j)>],
                  iterator_types = ["parallel", "reduction", "parallel"]}
      ins(%terms : memref<3xindex>) outs(%sums : memref<2x3xindex>) {
  ^bb0(%one: index, %sum: index):
    %small = memref.alloca() : memref<2xindex>
    %large = memref.alloca() : memref<500xindex>
    %i = linalg.index 0 : index
    %j = linalg.index 2 : index
    %term = affine.apply affine_map<(i, j) -> (10 * i + j + 1)>(%i, %j)
    memref.store %term, %small[%c1] : memref<2xindex>
    %kept = memref.load %small[%one] : memref<2xindex>
    memref.store %kept, %large[%c1] : memref<500xindex>
    %back = memref.load %large[%one] : memref<500xindex>
    %next = arith.addi %sum, %back : index
    linalg.yield %next : index
  }
  %first = memref.load %sums[%c0, %c0] : memref<2x3xindex>
  %last = memref.load %sums[%c1, %c2] : memref<2x3xindex>
  vector.print %first : index
  vector.print %last : index
  return
}
