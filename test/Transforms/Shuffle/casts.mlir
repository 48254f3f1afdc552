// RUN: stow-opt %s --stow-raise --stow-canonicalize | FileCheck %s --implicit-check-not="= stow."

!fine = !quant.uniform<i8:f32, 0.1>
!coarse = !quant.uniform<i8:f32, 2.0>

// CHECK-LABEL: @roundings_stay
// CHECK-COUNT-7: = stow.typecvt
func.func @roundings_stay(%x: tensor<4xf32>, %n: tensor<4xi32>) -> (tensor<4xf16>, tensor<4xbf16>, tensor<4xi16>, tensor<4xf32>) {
  %0 = stow.typecvt %x : tensor<4xf32> -> tensor<4xbf16>
  %1 = stow.typecvt %0 : tensor<4xbf16> -> tensor<4xf16>
  %2 = arith.truncf %x : tensor<4xf32> to tensor<4xf16>
  %3 = stow.typecvt %2 : tensor<4xf16> -> tensor<4xbf16>
  %4 = arith.sitofp %n : tensor<4xi32> to tensor<4xf32>
  %5 = arith.fptosi %4 : tensor<4xf32> to tensor<4xi16>
  %6 = arith.extf %2 : tensor<4xf16> to tensor<4xf32>
  return %1, %3, %5, %6 : tensor<4xf16>, tensor<4xbf16>, tensor<4xi16>, tensor<4xf32>
}

// CHECK-LABEL: @exact_steps_go
// CHECK: = stow.typecvt %arg0 from signed to signed : tensor<4xi8> -> tensor<4xi32>
// CHECK: = stow.typecvt %arg0 from unsigned : tensor<4xi8> -> tensor<4xf32>
func.func @exact_steps_go(%x: tensor<4xi8>) -> (tensor<4xi32>, tensor<4xf32>) {
  %0 = arith.extsi %x : tensor<4xi8> to tensor<4xi16>
  %1 = arith.extsi %0 : tensor<4xi16> to tensor<4xi32>
  %2 = arith.uitofp %x : tensor<4xi8> to tensor<4xf16>
  %3 = arith.extf %2 : tensor<4xf16> to tensor<4xf32>
  return %1, %3 : tensor<4xi32>, tensor<4xf32>
}

// CHECK-LABEL: @sign_change_stays
// CHECK-COUNT-2: = stow.typecvt
func.func @sign_change_stays(%x: tensor<4xi8>) -> tensor<4xi32> {
  %0 = arith.extsi %x : tensor<4xi8> to tensor<4xi16>
  %1 = arith.extui %0 : tensor<4xi16> to tensor<4xi32>
  return %1 : tensor<4xi32>
}

// CHECK-LABEL: @rounds_once
// CHECK: = stow.typecvt %arg0 : tensor<4xf32> -> tensor<4xf16>
func.func @rounds_once(%x: tensor<4xf32>) -> tensor<4xf16> {
  %0 = arith.truncf %x : tensor<4xf32> to tensor<4xf16>
  %1 = arith.extf %0 : tensor<4xf16> to tensor<4xf32>
  %2 = arith.truncf %1 : tensor<4xf32> to tensor<4xf16>
  return %2 : tensor<4xf16>
}

// CHECK-LABEL: @wraps_once
// CHECK: %0 = stow.typecvt %arg0 to signed round toward_zero : tensor<4xf32> -> tensor<4xi8>
// CHECK: = stow.typecvt %0 from signed : tensor<4xi8> -> tensor<4xf32>
func.func @wraps_once(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.fptosi %x : tensor<4xf32> to tensor<4xi32>
  %1 = arith.trunci %0 : tensor<4xi32> to tensor<4xi16>
  %2 = arith.trunci %1 : tensor<4xi16> to tensor<4xi8>
  %3 = arith.sitofp %2 : tensor<4xi8> to tensor<4xf32>
  return %3 : tensor<4xf32>
}

// CHECK-LABEL: @requantize
// CHECK: %[[COARSE:.*]] = stow.typecvt %arg0 : {{.*}} -> tensor<4x!quant.uniform<i8:f32, 2.0
// CHECK: return %arg0, %[[COARSE]]
func.func @requantize(%x: tensor<4x!fine>) -> (tensor<4x!fine>, tensor<4x!coarse>) {
  %0 = stow.typecvt %x : tensor<4x!fine> -> tensor<4xf32>
  %1 = stow.typecvt %0 : tensor<4xf32> -> tensor<4x!fine>
  %2 = stow.typecvt %0 : tensor<4xf32> -> tensor<4x!coarse>
  return %1, %2 : tensor<4x!fine>, tensor<4x!coarse>
}

// CHECK-LABEL: @quantizing_is_lossy
// CHECK-COUNT-2: = stow.typecvt
func.func @quantizing_is_lossy(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = quant.qcast %x : tensor<4xf32> to tensor<4x!fine>
  %1 = quant.dcast %0 : tensor<4x!fine> to tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: @equal_results_are_shared
// CHECK: = stow.shuffle
// CHECK: %[[WIDE:.*]] = stow.typecvt
// CHECK: return %[[WIDE]], %[[WIDE]]
func.func @equal_results_are_shared(%x: tensor<2x4x3x3xf16>) -> (tensor<2x3x3x4xf32>, tensor<2x3x3x4xf32>) {
  %0 = stow.shuffle %x from nchw to nhwc : tensor<2x4x3x3xf16>
  %1 = arith.extf %0 : tensor<2x3x3x4xf16> to tensor<2x3x3x4xf32>
  %2 = arith.extf %x : tensor<2x4x3x3xf16> to tensor<2x4x3x3xf32>
  %3 = stow.shuffle %2 permute [0, 2, 3, 1] : tensor<2x4x3x3xf32>
  return %1, %3 : tensor<2x3x3x4xf32>, tensor<2x3x3x4xf32>
}

// CHECK-LABEL: @widening_does_not_wrap
// CHECK: = stow.typecvt %arg0 to signed round toward_zero overflow poison : tensor<4xf32> -> tensor<4xi64>
func.func @widening_does_not_wrap(%x: tensor<4xf32>) -> tensor<4xi64> {
  %0 = arith.fptosi %x : tensor<4xf32> to tensor<4xi32>
  %1 = arith.extsi %0 : tensor<4xi32> to tensor<4xi64>
  return %1 : tensor<4xi64>
}
