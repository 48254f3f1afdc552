// RUN: stow-opt %s --split-input-file --verify-diagnostics --stow-pipeline="host=arguments arena=global" | FileCheck %s

// CHECK-LABEL: func @out_parameter
// CHECK: cf.assert {{.*}} argument 0 overlaps argument 1
func.func @out_parameter(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = math.exp %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK-LABEL: func @nothing_is_written
// CHECK-NOT: cf.assert
// CHECK: return
func.func @nothing_is_written(%x: tensor<f32>, %y: tensor<f32>) -> f32 {
  %a = tensor.extract %x[] : tensor<f32>
  %b = tensor.extract %y[] : tensor<f32>
  %sum = arith.addf %a, %b : f32
  return %sum : f32
}

// -----

// CHECK-LABEL: func @donated
// CHECK: cf.assert {{.*}} argument 1 overlaps argument 0
func.func @donated(%x: tensor<4xf32> {stow.donate}, %y: tensor<4xf32>, %i: index, %j: index) -> f32 {
  %a = tensor.extract %y[%i] : tensor<4xf32>
  %new = tensor.insert %a into %x[%i] : tensor<4xf32>
  %b = tensor.extract %new[%j] : tensor<4xf32>
  return %b : f32
}

// -----

func.func private @read(memref<*xf32>)
// expected-error @below {{cannot check that this buffer lies apart from those in the host pool}}
func.func @unranked(%h: memref<4xf32>, %other: memref<*xf32>, %x: f32) {
  linalg.fill ins(%x : f32) outs(%h : memref<4xf32>)
  call @read(%other) : (memref<*xf32>) -> ()
  return
}
