// RUN: stow-opt %s --split-input-file --stow-pipeline="budget=2KiB host=arguments host-budget=0 lower=none" \
// RUN:   | FileCheck %s --implicit-check-not=stow.swap_out

// With no room in the host pool, the hidden layer stays fast, however quick
// a store would be.

// CHECK-LABEL: func @flash
// CHECK: scf.for
// CHECK: stow.swap_in
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "sram">],
    link = #stow.link<to_host = 1.0e12, from_host = 1.0e8, latency = 1.0e-9>>} {
  func.func @flash(%x: tensor<32x64xf32>, %up: tensor<64x32xf32>, %down: tensor<32x2xf32>) -> tensor<32x2xf32> {
    %zero = arith.constant 0.0 : f32
    %e0 = tensor.empty() : tensor<32x32xf32>
    %z0 = linalg.fill ins(%zero : f32) outs(%e0 : tensor<32x32xf32>) -> tensor<32x32xf32>
    %hidden = linalg.matmul ins(%x, %up : tensor<32x64xf32>, tensor<64x32xf32>)
        outs(%z0 : tensor<32x32xf32>) -> tensor<32x32xf32>
    %e1 = tensor.empty() : tensor<32x2xf32>
    %z1 = linalg.fill ins(%zero : f32) outs(%e1 : tensor<32x2xf32>) -> tensor<32x2xf32>
    %y = linalg.matmul ins(%hidden, %down : tensor<32x32xf32>, tensor<32x2xf32>)
        outs(%z1 : tensor<32x2xf32>) -> tensor<32x2xf32>
    return %y : tensor<32x2xf32>
  }
}

// -----

// CHECK-LABEL: func @element
// CHECK: stow.swap_in %{{.*}} to memref<f32>
func.func @element(%table: tensor<256x256xf32>, %i: index) -> f32 {
  %x = tensor.extract %table[%i, %i] : tensor<256x256xf32>
  return %x : f32
}
