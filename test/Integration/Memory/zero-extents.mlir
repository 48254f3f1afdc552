// RUN: stow-opt %s --stow-pipeline | %execute | FileCheck %s

func.func private @printMemrefI32(tensor<*xi32> {bufferization.access = "read"})

func.func @join(%some: tensor<2xi32>, %none: tensor<0xi32>) -> (tensor<2xi32>, tensor<3xi32>, tensor<0xi32>) {
  %seven = arith.constant 7 : i32
  %joined = tensor.concat dim(0) %none, %some, %none
      : (tensor<0xi32>, tensor<2xi32>, tensor<0xi32>) -> tensor<2xi32>
  %padded = tensor.pad %none low[3] high[0] {
  ^bb0(%i: index):
    tensor.yield %seven : i32
  } : tensor<0xi32> to tensor<3xi32>
  %nothing = tensor.concat dim(0) %none, %none : (tensor<0xi32>, tensor<0xi32>) -> tensor<0xi32>
  return %joined, %padded, %nothing : tensor<2xi32>, tensor<3xi32>, tensor<0xi32>
}

// CHECK: [1, 2]
// CHECK: [7, 7, 7]
func.func @main() {
  %some = arith.constant dense<[1, 2]> : tensor<2xi32>
  %none = tensor.empty() : tensor<0xi32>
  %r:3 = call @join(%some, %none)
      : (tensor<2xi32>, tensor<0xi32>) -> (tensor<2xi32>, tensor<3xi32>, tensor<0xi32>)
  %joined = tensor.cast %r#0 : tensor<2xi32> to tensor<*xi32>
  call @printMemrefI32(%joined) : (tensor<*xi32>) -> ()
  %padded = tensor.cast %r#1 : tensor<3xi32> to tensor<*xi32>
  call @printMemrefI32(%padded) : (tensor<*xi32>) -> ()
  return
}
