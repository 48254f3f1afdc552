// Upstream's simplifier writes a remainder as a difference, which has a bound
// only because its terms cancel.
// RUN: stow-opt %s --stow-plan-memory=budget=64 --stow-verify-plan=budget=64 | FileCheck %s

// CHECK-LABEL: func @of_quotient
// CHECK-NOT: cf.assert
// CHECK: stow.slot {{.*}} bound 64
func.func @of_quotient(%i: index, %x: i32) {
  // 2 - ((i - 2) floordiv 3) mod 2
  %n = affine.apply affine_map<()[i] -> (-((i - 2) floordiv 3) + (((i - 2) floordiv 3) floordiv 2) * 2 + 2)>()[%i]
  %a = memref.alloc(%n) : memref<?x8xi32>
  linalg.fill ins(%x : i32) outs(%a : memref<?x8xi32>)
  return
}

// CHECK-LABEL: func @of_sum
// CHECK: stow.slot {{.*}} bound 16
func.func @of_sum(%i: index, %x: i32) {
  // 4 - (i ceildiv 3 + 5) mod 4
  %n = affine.apply affine_map<()[i] -> (-(i ceildiv 3) + ((i ceildiv 3 + 5) floordiv 4) * 4 - 1)>()[%i]
  %a = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%x : i32) outs(%a : memref<?xi32>)
  return
}
