// A variable that holds no tensor is left as it is, with its reads and writes in order.

// RUN: stow-opt %s --stow-pipeline | FileCheck %s --implicit-check-not='tensor<'

// CHECK: ml_program.global private mutable @step(3 : i32) : i32
ml_program.global private mutable @step(3 : i32) : i32

// CHECK-LABEL: @advance
// CHECK: %[[OLD:.+]] = ml_program.global_load @step
// CHECK: %[[NEW:.+]] = arith.muli %[[OLD]], %[[OLD]]
// CHECK: ml_program.global_store @step = %[[NEW]]
// CHECK: %[[LATER:.+]] = ml_program.global_load @step
// CHECK: memref.store %[[OLD]], %[[STAMPED:.+]][
// CHECK: return %[[STAMPED]], %[[LATER]]
func.func @advance(%x: tensor<2xi32>, %at: index) -> (tensor<2xi32>, i32) {
  %old = ml_program.global_load @step : i32
  %new = arith.muli %old, %old : i32
  ml_program.global_store @step = %new : i32
  %later = ml_program.global_load @step : i32
  %stamped = tensor.insert %old into %x[%at] : tensor<2xi32>
  return %stamped, %later : tensor<2xi32>, i32
}
