// RUN: stow-opt %s --split-input-file --stow-pipeline=skip=fuse | FileCheck %s

// What passes from one callee to the next exists only in slices once they are inlined.
//   CHECK-NOT: func.func private
// CHECK-LABEL: func.func @inlined
//   CHECK-NOT:   memref<64x512xf32>
//       CHECK:   scf.for
//   CHECK-NOT:   {{call|memref<64x512xf32>}}
//       CHECK:   return
func.func private @spread(%x: tensor<64xf32>) -> tensor<64x512xf32> {
  %0 = tensor.empty() : tensor<64x512xf32>
  %1 = linalg.broadcast ins(%x : tensor<64xf32>) outs(%0 : tensor<64x512xf32>) dimensions = [1]
  return %1 : tensor<64x512xf32>
}
func.func private @apply(%a: tensor<64x512xf32>, %v: tensor<512xf32>, %y: tensor<64xf32>) -> tensor<64xf32> {
  %0 = linalg.matvec ins(%a, %v : tensor<64x512xf32>, tensor<512xf32>) outs(%y : tensor<64xf32>) -> tensor<64xf32>
  return %0 : tensor<64xf32>
}
func.func @inlined(%x: tensor<64xf32>, %m: tensor<512xf32>) -> tensor<64xf32> {
  %0 = call @spread(%x) : (tensor<64xf32>) -> tensor<64x512xf32>
  %1 = call @apply(%0, %m, %x) : (tensor<64x512xf32>, tensor<512xf32>, tensor<64xf32>) -> tensor<64xf32>
  return %1 : tensor<64xf32>
}

// -----

// CHECK-LABEL: func.func @marked
//       CHECK:   call @spread
func.func private @spread(%x: tensor<64xf32>) -> tensor<64x512xf32> attributes {no_inline} {
  %0 = tensor.empty() : tensor<64x512xf32>
  %1 = linalg.broadcast ins(%x : tensor<64xf32>) outs(%0 : tensor<64x512xf32>) dimensions = [1]
  return %1 : tensor<64x512xf32>
}
func.func @marked(%x: tensor<64xf32>, %v: tensor<512xf32>) -> tensor<64xf32> {
  %0 = call @spread(%x) : (tensor<64xf32>) -> tensor<64x512xf32>
  %1 = linalg.matvec ins(%0, %v : tensor<64x512xf32>, tensor<512xf32>) outs(%x : tensor<64xf32>) -> tensor<64xf32>
  return %1 : tensor<64xf32>
}

// -----

// Inlining would save nothing.
// CHECK-LABEL: func.func @no_gain
//       CHECK:   call @powers
func.func private @powers(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = math.exp %x : tensor<64xf32>
  return %0 : tensor<64xf32>
}
func.func @no_gain(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = call @powers(%x) : (tensor<64xf32>) -> tensor<64xf32>
  return %0 : tensor<64xf32>
}
