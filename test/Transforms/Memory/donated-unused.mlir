// RUN: stow-opt %s --stow-pipeline="lower=none" | FileCheck %s

// A donated argument that nothing reads lends its bytes from the start.

// CHECK: stow.arena "device" alignment 64 : memref<0xi8>
// CHECK: %[[LENT:.*]] = stow.borrow %arg0
// CHECK: stow.slot %[[LENT]][0]
func.func @f(%spare: tensor<2048xf32> {stow.donate}, %x: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %a = linalg.matmul ins(%x, %x : tensor<32x32xf32>, tensor<32x32xf32>) outs(%x : tensor<32x32xf32>) -> tensor<32x32xf32>
  %b = linalg.matmul ins(%a, %a : tensor<32x32xf32>, tensor<32x32xf32>) outs(%x : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %b : tensor<32x32xf32>
}
