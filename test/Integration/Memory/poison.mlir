// A read of bytes that an earlier buffer left behind shows as poison.
// RUN: stow-opt %s --stow-plan-pipeline | %execute | FileCheck %s --check-prefix=STALE
// RUN: stow-opt %s --stow-plan-pipeline=poison | %execute | FileCheck %s --check-prefix=POISON

// STALE: 7
// POISON: -1
func.func @main() {
  %seven = arith.constant 7 : i32
  %dead = memref.alloc() : memref<i32>
  memref.store %seven, %dead[] : memref<i32>
  %unwritten = memref.alloc() : memref<i32>
  %x = memref.load %unwritten[] : memref<i32>
  vector.print %x : i32
  return
}
