// RUN: stow-opt %s --split-input-file --stow-canonicalize | FileCheck %s --implicit-check-not="= stow."
// RUN: stow-opt %s --split-input-file --canonicalize | FileCheck %s --implicit-check-not="= stow."

// CHECK-LABEL: @folds
// CHECK-DAG: dense<{{\[}}[1, 4], [2, 5]]> : tensor<2x2xi32>
// CHECK-DAG: dense<{{\[}}[true, false], [true, false]]>
// CHECK-DAG: dense<[2, -128]> : tensor<2xi8>
// CHECK-DAG: dense<1.500000e+00> : tensor<3x2xf64>
func.func @folds() -> (tensor<2x2xi32>, tensor<2x2xi1>, tensor<2xi8>, tensor<3x2xf64>) {
  %a = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %b = arith.constant dense<[[true, true], [false, false]]> : tensor<2x2xi1>
  %c = arith.constant dense<[2.5, -300.0]> : tensor<2xf32>
  %d = arith.constant dense<1.5> : tensor<2x3xf32>
  %0 = stow.shuffle %a permute [1, 0] crop [0 to 2] : tensor<2x3xi32>
  %1 = stow.shuffle %b permute [1, 0] : tensor<2x2xi1>
  %2 = stow.typecvt %c to signed overflow saturate : tensor<2xf32> -> tensor<2xi8>
  %3 = stow.shuffle %d permute [1, 0] : tensor<2x3xf32>
  %4 = stow.typecvt %3 : tensor<3x2xf32> -> tensor<3x2xf64>
  return %0, %1, %2, %4 : tensor<2x2xi32>, tensor<2x2xi1>, tensor<2xi8>, tensor<3x2xf64>
}

// CHECK-LABEL: @would_grow
// CHECK: = stow.shuffle
// CHECK: = stow.typecvt
// CHECK: = stow.shuffle
func.func @would_grow() -> (tensor<2x2xi8>, tensor<2x2xi8>, tensor<2xi32>, tensor<4xi8>) {
  %shared = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %narrow = arith.constant dense<[1, 2]> : tensor<2xi8>
  %short = arith.constant dense<[1, 2, 3]> : tensor<3xi8>
  %0 = stow.shuffle %shared permute [1, 0] : tensor<2x2xi8>
  %1 = stow.typecvt %narrow from signed to signed : tensor<2xi8> -> tensor<2xi32>
  %2 = stow.shuffle %short split [[4]] pad(0 : i8) : tensor<3xi8>
  return %shared, %0, %1, %2 : tensor<2x2xi8>, tensor<2x2xi8>, tensor<2xi32>, tensor<4xi8>
}

// -----

// CHECK-LABEL: @resources
// CHECK: dense_resource<[[TURNED:weights_[0-9a-fA-F]+]]> : tensor<3x2xi8>
// CHECK: = stow.shuffle
// CHECK-NOT: weights:
// CHECK: [[TURNED]]: "0x{{.*}}010402050306"
// CHECK-NOT: weights:
func.func @resources() -> (tensor<3x2xi8>, tensor<3x2xi8>) {
  %a = arith.constant dense_resource<weights> : tensor<2x3xi8>
  %b = arith.constant dense_resource<__elided__> : tensor<2x3xi8>
  %0 = stow.shuffle %a permute [1, 0] : tensor<2x3xi8>
  %1 = stow.shuffle %b permute [1, 0] : tensor<2x3xi8>
  return %0, %1 : tensor<3x2xi8>, tensor<3x2xi8>
}
{-# dialect_resources: { builtin: { weights: "0x01000000010203040506" } } #-}

// -----

// CHECK-LABEL: @resource_of_two_functions
// CHECK: = stow.shuffle
func.func @resource_of_two_functions() -> tensor<3x2xi8> {
  %a = arith.constant dense_resource<both> : tensor<2x3xi8>
  %0 = stow.shuffle %a permute [1, 0] : tensor<2x3xi8>
  return %0 : tensor<3x2xi8>
}
func.func @other() -> tensor<2x3xi8> {
  %a = arith.constant dense_resource<both> : tensor<2x3xi8>
  return %a : tensor<2x3xi8>
}
{-# dialect_resources: { builtin: { both: "0x01000000010203040506" } } #-}
