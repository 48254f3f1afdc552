// RUN: stow-opt %s --verify-roundtrip | FileCheck %s

// CHECK-LABEL: @two_outputs
// CHECK: stow.partition(%arg0, %arg1) : (tensor<4xf32>, f32) -> (tensor<4xf32>, f32) {
// CHECK: stow.yield %{{.*}}, %{{.*}} : tensor<4xf32>, f32
func.func @two_outputs(%a: tensor<4xf32>, %b: f32) -> (tensor<4xf32>, f32) {
  %0:2 = stow.partition(%a, %b) : (tensor<4xf32>, f32) -> (tensor<4xf32>, f32) {
  ^bb0(%x: tensor<4xf32>, %y: f32):
    %exp = math.exp %x : tensor<4xf32>
    stow.yield %exp, %y : tensor<4xf32>, f32
  }
  return %0#0, %0#1 : tensor<4xf32>, f32
}

// CHECK-LABEL: @implicit_yield
// CHECK: stow.partition() {device = "npu"} : () -> () {
func.func @implicit_yield() {
  stow.partition() {device = "npu"} : () -> () {
  }
  return
}
