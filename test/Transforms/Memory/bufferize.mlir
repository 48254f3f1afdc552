// RUN: stow-opt %s --stow-bufferize | FileCheck %s

!t = tensor<16xf32>

// CHECK-LABEL: @merged_empties
// CHECK: memref.alloc
// CHECK-NEXT: linalg.exp
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: linalg.log
// CHECK-NOT: memref.copy
func.func @merged_empties(%x: !t) -> (!t, !t) {
  %e = tensor.empty() : !t
  %a = linalg.exp ins(%x : !t) outs(%e : !t) -> !t
  %b = linalg.log ins(%x : !t) outs(%e : !t) -> !t
  return %a, %b : !t, !t
}

// CHECK-LABEL: @elementwise_spares_arguments
// CHECK: %[[NEW:.*]] = memref.alloc
// CHECK: linalg.generic {{.*}} outs(%[[NEW]]
func.func @elementwise_spares_arguments(%x: !t) -> !t {
  %0 = arith.addf %x, %x : !t
  return %0 : !t
}

// CHECK-LABEL: @argument_is_copied
// CHECK: memref.copy %arg0, %[[NEW:.*]] :
// CHECK: memref.store %arg1, %[[NEW]]
func.func @argument_is_copied(%x: !t, %v: f32, %i: index) -> !t {
  %0 = tensor.insert %v into %x[%i] : !t
  return %0 : !t
}

// CHECK-LABEL: @donated
// CHECK-NEXT: memref.store %arg1, %arg0
func.func @donated(%x: !t {stow.donate}, %v: f32, %i: index, %j: index) -> f32 {
  %0 = tensor.insert %v into %x[%i] : !t
  %1 = tensor.extract %0[%j] : !t
  return %1 : f32
}

// CHECK-LABEL: @each_result_is_new
// CHECK: %[[A:.*]] = memref.alloc
// CHECK: memref.copy %arg0, %[[B:.*]] :
// CHECK: memref.copy %[[A]], %[[C:.*]] :
// CHECK: return %[[B]], %[[A]], %[[C]]
func.func @each_result_is_new(%x: !t) -> (!t, !t, !t) {
  %0 = math.exp %x : !t
  return %x, %0, %0 : !t, !t, !t
}

// CHECK-LABEL: @private_view
// CHECK-NOT: memref.alloc
// CHECK: return
func.func private @private_view(%x: !t) -> tensor<4x4xf32> {
  %0 = tensor.expand_shape %x [[0, 1]] output_shape [4, 4] : !t into tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// CHECK: @declared() -> (memref<16xf32> {stow.owned})
func.func private @declared() -> !t

module {
  // CHECK-LABEL: @nested(%arg0: memref<16xf32>) -> memref<16xf32>
  func.func @nested(%x: !t) -> !t {
    %0 = math.exp %x : !t
    return %0 : !t
  }
}
