// RUN: stow-opt %s --stow-raise --stow-canonicalize | FileCheck %s --implicit-check-not="= stow."
// RUN: stow-opt %s --stow-raise --stow-canonicalize=lossy | FileCheck %s --check-prefix=ALL --implicit-check-not="= stow."

!q = !quant.uniform<i8:f32, 1.0>
!real = tensor<2x4x3x3xf32>
func.func private @engine(!real) -> !real

// CHECK-LABEL: @marked_cast
// CHECK-NEXT: return %arg0
// ALL-LABEL: @marked_cast
func.func @marked_cast(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.truncf %x {stow.lossy} : tensor<4xf32> to tensor<4xf16>
  %1 = arith.extf %0 : tensor<4xf16> to tensor<4xf32>
  return %1 : tensor<4xf32>
}

// The mark on the second cast says nothing of the first.
// CHECK-LABEL: @mark_does_not_spread
// CHECK-COUNT-2: = stow.typecvt
// ALL-LABEL: @mark_does_not_spread
// ALL-NEXT: return %arg0
func.func @mark_does_not_spread(%x: tensor<4xi32>) -> tensor<4xi32> {
  %0 = arith.trunci %x : tensor<4xi32> to tensor<4xi16>
  %1 = arith.trunci %0 {stow.lossy} : tensor<4xi16> to tensor<4xi8>
  %2 = arith.extsi %1 : tensor<4xi8> to tensor<4xi32>
  return %2 : tensor<4xi32>
}

// CHECK-LABEL: @between_engines
// CHECK-NEXT: %0 = call @engine
// CHECK-NEXT: call @engine(%0)
func.func @between_engines(%x: !real) -> !real {
  %0 = call @engine(%x) {stow.lossy} : (!real) -> !real
  %1 = stow.typecvt %0 : !real -> tensor<2x4x3x3x!q>
  %2 = stow.shuffle %1 from nchw to nchw4 : tensor<2x4x3x3x!q>
  %3 = stow.typecvt %2 : tensor<2x1x3x3x4x!q> -> tensor<2x1x3x3x4xf32>
  %4 = stow.shuffle %3 from nchw4 to nchw : tensor<2x1x3x3x4xf32>
  %5 = call @engine(%4) : (!real) -> !real
  return %5 : !real
}

// CHECK-LABEL: @other_readers_keep_the_rounding
// CHECK: = stow.typecvt
// CHECK: %[[ROUNDED:.*]] = stow.typecvt
// CHECK: call @engine(%arg0)
// CHECK: return %[[ROUNDED]]
func.func @other_readers_keep_the_rounding(%x: !real) -> (!real, !real) {
  %0 = stow.typecvt %x : !real -> tensor<2x4x3x3x!q>
  %1 = stow.typecvt %0 : tensor<2x4x3x3x!q> -> !real
  %2 = call @engine(%1) {stow.lossy} : (!real) -> !real
  return %1, %2 : !real, !real
}
