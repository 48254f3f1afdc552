// RUN: stow-opt %s --stow-lower-tensors | FileCheck %s --implicit-check-not="= linalg.generic" --implicit-check-not="_shape %"
// RUN: stow-opt %s --pass-pipeline='builtin.module(func.func(stow-lower-tensors))' | FileCheck %s

!rows = tensor<2x3xi8, #stow.layout<H, W>>
!columns = tensor<3x2xi8, #stow.layout<W, H>>

// CHECK-LABEL: @transpose
// CHECK: linalg.transpose {{.*}} permutation = [0, 2, 3, 1] {stow.keep}
func.func @transpose(%x: tensor<1x8x3x3xf32>) -> tensor<1x3x3x8xf32> {
  %0 = stow.shuffle %x from nchw to nhwc {stow.keep} : tensor<1x8x3x3xf32>
  return %0 : tensor<1x3x3x8xf32>
}

// CHECK-LABEL: @two_reshapes
// CHECK: tensor.expand_shape %{{.*}} into tensor<2x2x3x3x8x4xf32>
// CHECK: linalg.transpose {{.*}} permutation = [0, 1, 4, 2, 3, 5]
// CHECK: tensor.collapse_shape %
func.func @two_reshapes(%x: tensor<2x2x3x3x32xf32>) -> tensor<2x16x3x3x4xf32> {
  %0 = stow.shuffle %x from nchw32 to nchw4 : tensor<2x2x3x3x32xf32>
  return %0 : tensor<2x16x3x3x4xf32>
}

// CHECK-LABEL: @views
// CHECK-NEXT: tensor.collapse_shape %{{.*}} into tensor<2x8xf32>
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: return
func.func @views(%x: tensor<2x2x1x4xf32>) -> tensor<2x7xf32> {
  %0 = stow.shuffle %x merge [[2, 0], [1, 3]] crop [1 to 7] : tensor<2x2x1x4xf32>
  return %0 : tensor<2x7xf32>
}

// CHECK-LABEL: @one_pass
// CHECK: = linalg.generic {{.*}} ins(%arg0
// CHECK: arith.sitofp
// CHECK-NEXT: arith.truncf
// CHECK: tensor.collapse_shape %
func.func @one_pass(%x: tensor<2x2x3x3x4xi32>) -> tensor<2x8x3x3xf16> {
  %0 = stow.typecvt %x from signed : tensor<2x2x3x3x4xi32> -> tensor<2x2x3x3x4xf32>
  %1 = stow.shuffle %0 from nchw4 to nchw : tensor<2x2x3x3x4xf32>
  %2 = stow.typecvt %1 : tensor<2x8x3x3xf32> -> tensor<2x8x3x3xf16>
  return %2 : tensor<2x8x3x3xf16>
}

// CHECK-LABEL: @one_pass_with_padding
// CHECK: = linalg.generic
// CHECK: tensor.extract %arg0
// CHECK: arith.extf
// CHECK: arith.select {{.*}} : f32
func.func @one_pass_with_padding(%x: tensor<2x6x3x3x4xf16>) -> tensor<2x1x3x3x32xf32> {
  %0 = stow.shuffle %x from nchw4 to nchw crop [1 to 22] : tensor<2x6x3x3x4xf16>
  %1 = stow.typecvt %0 : tensor<2x22x3x3xf16> -> tensor<2x22x3x3xf32>
  %2 = stow.shuffle %1 from nchw to nchw32 pad(0.0 : f32) : tensor<2x22x3x3xf32>
  return %2 : tensor<2x1x3x3x32xf32>
}

// CHECK-LABEL: @no_elements
// CHECK-NEXT: tensor.empty() : tensor<3x0xf32>
func.func @no_elements(%x: tensor<0x3xf32>) -> tensor<3x0xf32> {
  %0 = stow.shuffle %x permute [1, 0] : tensor<0x3xf32>
  return %0 : tensor<3x0xf32>
}

// CHECK-LABEL: @encodings(%arg0: tensor<2x3xi8>) -> (tensor<3x2xi8>, tensor<2xi8>)
// CHECK-NOT: stow
// CHECK-NOT: tensor.cast
func.func @encodings(%x: !rows) -> (!columns, tensor<2xi8, #stow.layout<C>>) {
  %0 = stow.shuffle %x : !rows -> !columns
  %1 = arith.addi %0, %0 : !columns
  %2 = arith.constant dense<[1, 2]> : tensor<2xi8, #stow.layout<C>>
  return %1, %2 : !columns, tensor<2xi8, #stow.layout<C>>
}
