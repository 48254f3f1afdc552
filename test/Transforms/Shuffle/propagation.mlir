// RUN: stow-opt %s --stow-canonicalize | FileCheck %s --implicit-check-not="= stow.shuffle"
// RUN: stow-opt %s --pass-pipeline='builtin.module(func.func(stow-canonicalize))' | FileCheck %s

!nhwc = tensor<2x5x5x8xf32>
!nchw = tensor<2x8x5x5xf32>
!nchw4 = tensor<2x2x5x5x4xf32>

// CHECK-LABEL: @blocked_bias
// CHECK: %[[BIAS:.*]] = stow.shuffle %arg1 : tensor<8xf32> -> tensor<2x4xf32>
// CHECK: linalg.broadcast ins(%[[BIAS]] {{.*}} dimensions = [0, 2, 3]
// CHECK: arith.addf %arg0, {{.*}} : tensor<2x2x5x5x4xf32>
func.func @blocked_bias(%x: !nchw4, %bias: tensor<8xf32>) -> !nchw4 {
  %0 = stow.shuffle %x from nchw4 to nchw : !nchw4
  %empty = tensor.empty() : !nchw
  %1 = linalg.broadcast ins(%bias : tensor<8xf32>) outs(%empty : !nchw) dimensions = [0, 2, 3]
  %2 = arith.addf %0, %1 : !nchw
  %3 = stow.shuffle %2 from nchw to nchw4 : !nchw
  return %3 : !nchw4
}

// CHECK-LABEL: @whole_blocks
// CHECK: tensor.concat dim(1) %arg0, %arg1
// CHECK: tensor.extract_slice %{{.*}}[0, 1, 0, 0, 0] [2, 2, 5, 5, 4]
func.func @whole_blocks(%x: !nchw4, %y: !nchw4) -> !nchw4 {
  %0 = stow.shuffle %x from nchw4 to nchw : !nchw4
  %1 = stow.shuffle %y from nchw4 to nchw : !nchw4
  %2 = tensor.concat dim(1) %0, %1 : (!nchw, !nchw) -> tensor<2x16x5x5xf32>
  %3 = tensor.extract_slice %2[0, 4, 0, 0] [2, 8, 5, 5] [1, 1, 1, 1] : tensor<2x16x5x5xf32> to !nchw
  %4 = stow.shuffle %3 from nchw to nchw4 : !nchw
  return %4 : !nchw4
}

// CHECK-LABEL: @moves_to_the_smaller_side
// CHECK: %[[SLICE:.*]] = tensor.extract_slice %arg0[0, 1, 0, 0] [2, 2, 5, 8]
// CHECK: = stow.shuffle %[[SLICE]] permute [0, 3, 1, 2]
func.func @moves_to_the_smaller_side(%x: !nhwc) -> tensor<2x8x2x5xf32> {
  %0 = stow.shuffle %x from nhwc to nchw : !nhwc
  %1 = tensor.extract_slice %0[0, 0, 1, 0] [2, 8, 2, 5] [1, 1, 1, 1] : !nchw to tensor<2x8x2x5xf32>
  return %1 : tensor<2x8x2x5xf32>
}

// CHECK-LABEL: @reduction
// CHECK: linalg.reduce {{.*}} ins(%arg0 : {{.*}} dimensions = [1, 2]
func.func @reduction(%x: !nhwc, %init: tensor<2x8xf32>) -> tensor<2x8xf32> {
  %0 = stow.shuffle %x from nhwc to nchw : !nhwc
  %1 = linalg.reduce { arith.addf } ins(%0 : !nchw) outs(%init : tensor<2x8xf32>) dimensions = [2, 3]
  return %1 : tensor<2x8xf32>
}

// Floats would be added in another order.
// CHECK-LABEL: @reduction_order
// CHECK: = stow.shuffle %arg0
func.func @reduction_order(%x: !nhwc, %init: tensor<2x5xf32>) -> tensor<2x5xf32> {
  %0 = stow.shuffle %x from nhwc to nchw : !nhwc
  %1 = linalg.reduce { arith.addf } ins(%0 : !nchw) outs(%init : tensor<2x5xf32>) dimensions = [1, 2]
  return %1 : tensor<2x5xf32>
}

// CHECK-LABEL: @no_gain
// CHECK: = stow.shuffle %arg0
// CHECK-NEXT: arith.addf {{.*}} : tensor<2x8x5x5xf32>
func.func @no_gain(%x: !nhwc, %y: !nchw) -> !nchw {
  %0 = stow.shuffle %x from nhwc to nchw : !nhwc
  %1 = arith.addf %0, %y : !nchw
  return %1 : !nchw
}

// Changing all ops would gain nothing; changing the first two does.
// CHECK-LABEL: @part_of_an_area
// CHECK: %[[SUM:.*]] = arith.addf %arg0, %arg1
// CHECK: %[[EXP:.*]] = math.exp %[[SUM]]
// CHECK: = stow.shuffle
// CHECK-COUNT-2: arith.mulf {{.*}} : tensor<2x8x5x5xf32>
func.func @part_of_an_area(%a: !nhwc, %b: !nhwc, %c: !nchw, %d: !nchw) -> (!nhwc, !nchw) {
  %0 = stow.shuffle %a from nhwc to nchw : !nhwc
  %1 = stow.shuffle %b from nhwc to nchw : !nhwc
  %2 = arith.addf %0, %1 : !nchw
  %3 = math.exp %2 : !nchw
  %4 = stow.shuffle %3 from nchw to nhwc : !nchw
  %5 = arith.mulf %3, %c : !nchw
  %6 = arith.mulf %5, %d : !nchw
  return %4, %6 : !nhwc, !nchw
}

// CHECK-LABEL: @user_constraints
// CHECK-COUNT-4: = stow.shuffle
func.func @user_constraints(%x: !nhwc, %y: !nhwc) -> (!nhwc, !nhwc) {
  %0 = stow.shuffle %x from nhwc to nchw : !nhwc
  %1 = math.exp %0 {stow.keep} : !nchw
  %2 = stow.shuffle %1 from nchw to nhwc : !nchw
  %3 = stow.shuffle %y from nhwc to nchw : !nhwc
  %buffer = bufferization.alloc_tensor() : !nchw
  %4 = linalg.exp ins(%3 : !nchw) outs(%buffer : !nchw) -> !nchw
  %5 = stow.shuffle %4 from nchw to nhwc : !nchw
  return %2, %5 : !nhwc, !nhwc
}
