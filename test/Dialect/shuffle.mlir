// RUN: stow-opt %s --verify-roundtrip | stow-opt | FileCheck %s
// RUN: stow-opt %s --emit-bytecode | stow-opt | FileCheck %s
// RUN: stow-opt %s --stow-lower-tensors | mlir-opt -o /dev/null

!q = !quant.uniform<u8:f32, 1.0:128>
!rows = !quant.uniform<i8:f32:0, {1.0, 2.0}>
#nchw = #stow.layout<nchw>
#nchw4 = #stow.layout<nchw4>

// CHECK-LABEL: @pieces
func.func @pieces(%x: tensor<8x3xf32>, %y: tensor<?x3xf32>, %n: index) {
  // CHECK: %arg0 permute [1, 0] : tensor<8x3xf32> -> tensor<3x8xf32>
  %0 = stow.shuffle %x permute [1, 0] : tensor<8x3xf32>
  // CHECK: split {{\[}}[2, 4], [3]] merge {{\[}}[0], [], [2, 1]] : tensor<8x3xf32> -> tensor<2x1x12xf32>
  %1 = stow.shuffle %x split [[2, 4], [3]] merge [[0], [], [2, 1]] : tensor<8x3xf32>
  // CHECK: split {{\[}}[?, 4], [3]] : tensor<?x3xf32> -> tensor<?x4x3xf32>
  %2 = stow.shuffle %y split [[?, 4], [3]] : tensor<?x3xf32>
  // CHECK: split {{\[}}[?, %arg2], [3]] permute [0, 2, 1] pad(1.000000e+00 : f32) : tensor<8x3xf32> -> tensor<?x3x?xf32>
  %3 = stow.shuffle %x split [[?, %n], [3]] permute [0, 2, 1] pad(1.0 : f32) : tensor<8x3xf32>
  // CHECK: permute [1, 0] crop [0 to 2, 1 to %arg2] {note} : tensor<?x3xf32> -> tensor<2x?xf32>
  %4 = stow.shuffle %y permute [1, 0] crop [0 to 2, 1 to %n] {note} : tensor<?x3xf32>
  // CHECK: %arg0 : tensor<8x3xf32> -> tensor<3x8xf32>
  %5 = stow.shuffle %x : tensor<8x3xf32> -> tensor<3x8xf32>
  // CHECK: split {{\[}}[6, 4]] merge {{\[}}[1, 0]] : tensor<8x3xf32> -> tensor<3x8xf32>
  %6 = stow.shuffle %x split [[6, 4]] merge [[1, 0]] : tensor<8x3xf32> -> tensor<3x8xf32>
  return
}

// CHECK-LABEL: @layouts
func.func @layouts(%x: tensor<?x22x7x7x!q>, %e: tensor<1x8x7x7xf32, #nchw>) {
  // CHECK: from nchw to nchw4 pad(zero_point) : {{.*}} -> tensor<?x6x7x7x4x!quant
  %0 = stow.shuffle %x from nchw to NCHWc4 pad(zero_point) : tensor<?x22x7x7x!q>
  // CHECK: from nchw4 to (#stow.layout<H, W, N, C>) crop [3 to 22] : {{.*}} -> tensor<7x7x?x22x!quant
  %1 = stow.shuffle %0 from nchw4 to (#stow.layout<H, W, N, C>) crop [3 to 22] : tensor<?x6x7x7x4x!q>
  // CHECK: %arg1 : tensor<1x8x7x7xf32, #stow.layout<nchw>> -> tensor<1x2x7x7x4xf32, #stow.layout<nchw4>>
  %2 = stow.shuffle %e : tensor<1x8x7x7xf32, #nchw> -> tensor<1x2x7x7x4xf32, #nchw4>
  // CHECK: -> tensor<1x7x7x8xf32, #stow.layout<nhwc>>
  %3 = stow.shuffle %e from nchw to nhwc : tensor<1x8x7x7xf32, #nchw>
  // CHECK: -> tensor<1x8x7x7xf32>
  %4 = stow.shuffle %e : tensor<1x8x7x7xf32, #nchw> -> tensor<1x8x7x7xf32>
  return
}

// CHECK-LABEL: @quantized_axis_moves
func.func @quantized_axis_moves(%x: tensor<2x3x!rows>) {
  // CHECK: -> tensor<3x2x!quant.uniform<i8:f32:1,
  %0 = stow.shuffle %x permute [1, 0] : tensor<2x3x!rows>
  return
}
