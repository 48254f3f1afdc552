// One weight is eight times the budget, and streams column by column.

// RUN: stow-opt %s --stow-pipeline="budget=128 host=constants lower=none" | FileCheck %s --check-prefix=SLICED
// RUN: stow-opt %s --stow-pipeline="budget=128 host=constants" | %execute | FileCheck %s
// RUN: stow-opt %s --stow-pipeline="budget=128 host=constants lower=async" | %execute | FileCheck %s

// With room, it comes whole.
// RUN: stow-opt %s --stow-pipeline="budget=2KiB host=constants lower=none" | FileCheck %s --check-prefix=WHOLE

// SLICED: scf.for
// SLICED: stow.swap_in {{.*}} : memref<16xi32, strided<[16], offset: ?>> to memref<16xi32>
// WHOLE: stow.swap_in {{.*}} to memref<16x16xi32>
// WHOLE: scf.for
// CHECK: [16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 136]

!column = memref<16xi32, strided<[16], offset: ?>>
memref.global "private" constant @weights : memref<16x16xi32> = dense<[
  [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1],
  [2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2],
  [3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3],
  [4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4],
  [5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5],
  [6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6],
  [7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7],
  [8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8],
  [9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9],
  [10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10],
  [11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11],
  [12, 12, 12, 12, 12, 12, 12, 12, 12, 12, 12, 12, 12, 12, 12, 12],
  [13, 13, 13, 13, 13, 13, 13, 13, 13, 13, 13, 13, 13, 13, 13, 13],
  [14, 14, 14, 14, 14, 14, 14, 14, 14, 14, 14, 14, 14, 14, 14, 14],
  [15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15],
  [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]]>
func.func private @printMemrefI32(memref<*xi32>)

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %zero = arith.constant 0 : i32
  %weights = memref.get_global @weights : memref<16x16xi32>
  %sums = memref.alloc() : memref<16xi32>
  linalg.fill ins(%zero : i32) outs(%sums : memref<16xi32>)
  scf.for %j = %c0 to %c16 step %c1 {
    %column = memref.subview %weights[0, %j] [16, 1] [1, 1] : memref<16x16xi32> to !column
    linalg.add ins(%sums, %column : memref<16xi32>, !column) outs(%sums : memref<16xi32>)
  }
  %printed = memref.cast %sums : memref<16xi32> to memref<*xi32>
  call @printMemrefI32(%printed) : (memref<*xi32>) -> ()
  return
}
