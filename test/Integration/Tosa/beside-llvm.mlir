// TOSA is lowered in a module that also holds functions of the llvm dialect.

// RUN: stow-opt %s --stow-pipeline | %execute | FileCheck %s

llvm.func @abort()
llvm.func @increment(%x: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %sum = llvm.add %x, %one : i32
  llvm.return %sum : i32
}

// CHECK: 8
func.func @main() {
  %c1 = arith.constant 1 : index
  %x = arith.constant dense<[2, -7]> : tensor<2xi32>
  %magnitudes = tosa.abs %x : (tensor<2xi32>) -> tensor<2xi32>
  %element = tensor.extract %magnitudes[%c1] : tensor<2xi32>
  %next = llvm.call @increment(%element) : (i32) -> i32
  vector.print %next : i32
  return
}
