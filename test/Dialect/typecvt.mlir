// RUN: stow-opt %s --verify-roundtrip | FileCheck %s
// RUN: stow-opt %s --stow-lower-tensors | mlir-opt -o /dev/null

// CHECK-LABEL: @modes
func.func @modes(%x: tensor<?xf32>, %n: tensor<i8>) {
  // CHECK: stow.typecvt %arg0 : tensor<?xf32> -> tensor<?xbf16>
  %0 = stow.typecvt %x round nearest_even overflow standard : tensor<?xf32> -> tensor<?xbf16>
  // CHECK: %arg0 to unsigned round upward overflow saturate :
  %1 = stow.typecvt %x to unsigned round upward overflow saturate : tensor<?xf32> -> tensor<?xi8>
  // CHECK: %arg1 from unsigned {stow.lossy} : tensor<i8> -> tensor<si4>
  %2 = stow.typecvt %n from unsigned {stow.lossy} : tensor<i8> -> tensor<si4>
  // CHECK: %arg0 round downward : tensor<?xf32> -> tensor<?xf8E8M0FNU>
  %3 = stow.typecvt %x round downward : tensor<?xf32> -> tensor<?xf8E8M0FNU>
  // CHECK: %arg0 round nearest_away : tensor<?xf32> -> tensor<?x!quant.uniform
  %4 = stow.typecvt %x round nearest_away : tensor<?xf32> -> tensor<?x!quant.uniform<i8:f16, 0.5>>
  return
}
