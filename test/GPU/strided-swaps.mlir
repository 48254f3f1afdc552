// Slices that are not contiguous cross the link as one copy each.

// REQUIRES: nvptx
// RUN: stow-opt %s --stow-plan-pipeline="budget=64 alignment=4 lower=none" | FileCheck %s --check-prefix=PLAN
// RUN: stow-opt %s --stow-plan-pipeline="budget=64 alignment=4" | %execute | FileCheck %s
// RUN: stow-opt %s --stow-plan-pipeline="budget=64 alignment=4 poison lower=gpu" \
// RUN:   | env STAND_IN_LOG=%t %on_gpu | FileCheck %s
// RUN: FileCheck %s --check-prefix=LOG < %t

// LOG-COUNT-4: a copy of 1 x 3 x 8 bytes from pinned to device
// LOG:         left: 0 allocations, 0 pinned

memref.global "private" constant @weights : memref<3x8xi32> = dense<[
  [1, 2, 3, 4, 5, 6, 7, 8],
  [10, 20, 30, 40, 50, 60, 70, 80],
  [100, 200, 300, 400, 500, 600, 700, 800]]> {stow.pool = "host"}

!pair = memref<3x2xi32, strided<[8, 1], offset: ?>>
!column = memref<?xi32, strided<[2], offset: ?>>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0 : i32
  %weights = memref.get_global @weights : memref<3x8xi32>
  %sums = memref.alloc() : memref<3x2xi32>
  linalg.fill ins(%zero : i32) outs(%sums : memref<3x2xi32>)
  // PLAN: stow.swap_in {{.*}} strided<[8, 1], offset: ?>> to memref<3x2xi32>
  scf.for %j = %c0 to %c8 step %c2 {
    %pair = memref.subview %weights[0, %j] [3, 2] [1, 1] : memref<3x8xi32> to !pair
    linalg.add ins(%sums, %pair : memref<3x2xi32>, !pair) outs(%sums : memref<3x2xi32>)
  }

  // A column of dynamic length goes out, and comes back as the other one.
  %far = memref.alloc(%c3) {stow.pool = "host"} : memref<?xi32>
  %right = memref.subview %sums[0, %c1] [%c3, 1] [1, 1] : memref<3x2xi32> to !column
  %left = memref.subview %sums[0, %c0] [%c3, 1] [1, 1] : memref<3x2xi32> to !column
  %out = stow.swap_out %right to %far : !column to memref<?xi32>
  stow.wait %out
  // CHECK:      16
  // CHECK-NEXT: 160
  // CHECK-NEXT: 1600
  scf.for %i = %c0 to %c3 step %c1 {
    %x = memref.load %sums[%i, %c0] : memref<3x2xi32>
    vector.print %x : i32
  }
  %in = stow.swap_in %far to %left : memref<?xi32> to !column
  stow.wait %in
  // CHECK-NEXT: 20
  // CHECK-NEXT: 200
  // CHECK-NEXT: 2000
  scf.for %i = %c0 to %c3 step %c1 {
    %x = memref.load %sums[%i, %c0] : memref<3x2xi32>
    vector.print %x : i32
  }
  return
}
