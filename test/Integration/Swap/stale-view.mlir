// RUN: stow-opt %s --stow-pipeline="budget=64 alignment=4 poison" | %execute | FileCheck %s
// RUN: stow-opt %s --stow-pipeline="budget=64 alignment=4 lower=async" | %execute | FileCheck %s
// RUN: stow-opt %s --stow-plan-pipeline="budget=64 alignment=4 lower=none" \
// RUN:   | %python %root/utils/delay_copies.py | stow-opt --stow-lower | %execute | FileCheck %s

// %grid leaves the device twice. A column of it, taken before, is written in
// between, and must reach the buffer's new place and the second host copy.
// CHECK:      1, 9, 1, 1
// CHECK-NEXT: 1, 9, 1, 1
!grid = memref<2x4xi32>
!column = memref<2xi32, strided<[4], offset: 1>>
func.func private @printMemrefI32(memref<*xi32>)

func.func private @fill_the_device(%x: i32) -> i32 {
  %last = arith.constant 15 : index
  %all = memref.alloc() : memref<16xi32>
  linalg.fill ins(%x : i32) outs(%all : memref<16xi32>)
  %y = memref.load %all[%last] : memref<16xi32>
  return %y : i32
}

func.func @main() {
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %grid = memref.alloc() : !grid
  %column = memref.subview %grid[0, 1] [2, 1] [1, 1] : !grid to !column
  %unranked = memref.cast %grid : !grid to memref<*xi32>
  linalg.fill ins(%one : i32) outs(%grid : !grid)
  %x = call @fill_the_device(%nine) : (i32) -> i32
  linalg.fill ins(%x : i32) outs(%column : !column)
  %y = call @fill_the_device(%one) : (i32) -> i32
  call @printMemrefI32(%unranked) : (memref<*xi32>) -> ()
  return
}
