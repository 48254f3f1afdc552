// Stock -canonicalize composes chains too.
// RUN: stow-opt %s --stow-canonicalize | FileCheck %s --implicit-check-not="= stow."
// RUN: stow-opt %s --canonicalize | FileCheck %s --implicit-check-not="= stow."

!q8 = !quant.uniform<i8:f32, 0.1>
!q4 = !quant.uniform<i4:f32, 0.5>

// Both ends are called nchw4, yet the elements move.
// CHECK-LABEL: @labels_do_not_decide
// CHECK: = stow.shuffle %arg0 permute [0, 1, 3, 4, 2] :
func.func @labels_do_not_decide(%x: tensor<1x1x4x4x4xi32>) -> tensor<1x1x4x4x4xi32> {
  %0 = stow.shuffle %x from nchw4 to nhwc : tensor<1x1x4x4x4xi32>
  %1 = stow.shuffle %0 from nchw to nchw4 : tensor<1x4x4x4xi32>
  return %1 : tensor<1x1x4x4x4xi32>
}

// CHECK-LABEL: @reshape_keeps_its_target
// CHECK: = stow.shuffle %arg0 {{.*}} -> tensor<1x72xf32>
func.func @reshape_keeps_its_target(%x: tensor<1x2x3x3x4xf32>) -> tensor<1x72xf32> {
  %0 = stow.shuffle %x permute [0, 1, 4, 2, 3] : tensor<1x2x3x3x4xf32>
  %1 = stow.shuffle %0 : tensor<1x2x4x3x3xf32> -> tensor<1x72xf32>
  return %1 : tensor<1x72xf32>
}

// CHECK-LABEL: @reshapes_without_common_pieces
// CHECK: = stow.shuffle %arg0 split {{\[}}[4, 6]] merge {{\[}}[1, 0]] : tensor<6x4xf32> -> tensor<4x6xf32>
func.func @reshapes_without_common_pieces(%x: tensor<6x4xf32>) -> tensor<4x6xf32> {
  %0 = stow.shuffle %x : tensor<6x4xf32> -> tensor<4x6xf32>
  %1 = stow.shuffle %0 permute [1, 0] : tensor<4x6xf32>
  %2 = stow.shuffle %1 : tensor<6x4xf32> -> tensor<4x6xf32>
  return %2 : tensor<4x6xf32>
}

// CHECK-LABEL: @there_and_back
// CHECK-NEXT: return %arg0
func.func @there_and_back(%x: tensor<?x?x5x5xf32>) -> tensor<?x?x5x5xf32> {
  %0 = stow.shuffle %x from nchw to nchw4 : tensor<?x?x5x5xf32>
  %1 = stow.shuffle %0 from nchw4 to nchw64 : tensor<?x?x5x5x4xf32>
  %2 = stow.shuffle %1 from nchw64 to nchw : tensor<?x?x5x5x64xf32>
  return %2 : tensor<?x?x5x5xf32>
}

// CHECK-LABEL: @encodings
// CHECK: = stow.shuffle %arg0 from nchw to nhwc
func.func @encodings(%x: tensor<4x4x4x4xf32, #stow.layout<nchw>>) -> tensor<4x4x4x4xf32, #stow.layout<nhwc>> {
  %0 = stow.shuffle %x : tensor<4x4x4x4xf32, #stow.layout<nchw>> -> tensor<1x4x4x4x4xf32, #stow.layout<chwn4>>
  %1 = stow.shuffle %0 : tensor<1x4x4x4x4xf32, #stow.layout<chwn4>> -> tensor<4x4x4x4xf32, #stow.layout<nhwc>>
  return %1 : tensor<4x4x4x4xf32, #stow.layout<nhwc>>
}

// CHECK-LABEL: @blocks_that_do_not_divide
// CHECK-COUNT-2: = stow.shuffle
func.func @blocks_that_do_not_divide(%x: tensor<3x5x4xf32>) -> tensor<2x5x6xf32> {
  %0 = stow.shuffle %x from (#stow.layout<C/4, H, C%4>) to (#stow.layout<C, H>) : tensor<3x5x4xf32>
  %1 = stow.shuffle %0 from (#stow.layout<C, H>) to (#stow.layout<C/6, H, C%6>) : tensor<12x5xf32>
  return %1 : tensor<2x5x6xf32>
}

// CHECK-LABEL: @both_readers_see_through
// CHECK: %[[OTHER:.*]] = stow.shuffle %arg0 from nchw to nhwc
// CHECK: return %arg0, %[[OTHER]]
func.func @both_readers_see_through(%x: tensor<2x8x3x3xf32>) -> (tensor<2x8x3x3xf32>, tensor<2x3x3x8xf32>) {
  %0 = stow.shuffle %x from nchw to nchw4 : tensor<2x8x3x3xf32>
  %1 = stow.shuffle %0 from nchw4 to nhwc : tensor<2x2x3x3x4xf32>
  %2 = stow.shuffle %0 from nchw4 to nchw : tensor<2x2x3x3x4xf32>
  return %2, %1 : tensor<2x8x3x3xf32>, tensor<2x3x3x8xf32>
}

// Composing would turn the view into a second copy.
// CHECK-LABEL: @view_of_a_shared_shuffle
// CHECK: %[[T:.*]] = stow.shuffle %arg0
// CHECK: = stow.shuffle %[[T]] :
func.func @view_of_a_shared_shuffle(%x: tensor<2x3xf32>) -> (tensor<3x2xf32>, tensor<6xf32>) {
  %0 = stow.shuffle %x permute [1, 0] : tensor<2x3xf32>
  %1 = stow.shuffle %0 : tensor<3x2xf32> -> tensor<6xf32>
  return %0, %1 : tensor<3x2xf32>, tensor<6xf32>
}

// CHECK-LABEL: @annotated_ops_stay
// CHECK-COUNT-3: = stow.shuffle
func.func @annotated_ops_stay(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = stow.shuffle %x permute [1, 0] : tensor<2x2xf32>
  %1 = stow.shuffle %0 permute [1, 0] {stow.keep} : tensor<2x2xf32>
  %2 = stow.shuffle %1 permute [0, 1] {stow.keep} : tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}

// Padding.

// CHECK-LABEL: @pad_then_crop
// CHECK-NEXT: return %arg0
func.func @pad_then_crop(%x: tensor<1x22x3x3xi8>) -> tensor<1x22x3x3xi8> {
  %0 = stow.shuffle %x from nchw to nchw4 pad(0 : i8) : tensor<1x22x3x3xi8>
  %1 = stow.shuffle %0 from nchw4 to nchw32 pad(0 : i8) : tensor<1x6x3x3x4xi8>
  %2 = stow.shuffle %1 from nchw32 to nchw crop [1 to 22] : tensor<1x1x3x3x32xi8>
  return %2 : tensor<1x22x3x3xi8>
}

// The elements that are cropped need not hold the padding value.
// CHECK-LABEL: @crop_then_pad
// CHECK-COUNT-2: = stow.shuffle
func.func @crop_then_pad(%x: tensor<1x1x3x3x4xi8>) -> tensor<1x1x3x3x4xi8> {
  %0 = stow.shuffle %x from nchw4 to nchw crop [1 to 3] : tensor<1x1x3x3x4xi8>
  %1 = stow.shuffle %0 from nchw to nchw4 pad(0 : i8) : tensor<1x3x3x3xi8>
  return %1 : tensor<1x1x3x3x4xi8>
}

// CHECK-LABEL: @padded_twice
// CHECK: = stow.shuffle %arg0 from nchw to nchw64 pad(0 : i8) : tensor<1x94x3x3xi8> -> tensor<1x2x3x3x64xi8>
func.func @padded_twice(%x: tensor<1x94x3x3xi8>) -> tensor<1x2x3x3x64xi8> {
  %0 = stow.shuffle %x from nchw to nchw4 pad(0 : i8) : tensor<1x94x3x3xi8>
  %1 = stow.shuffle %0 from nchw4 to nchw64 pad(0 : i8) : tensor<1x24x3x3x4xi8>
  return %1 : tensor<1x2x3x3x64xi8>
}

// CHECK-LABEL: @padded_with_two_values
// CHECK-COUNT-2: = stow.shuffle
func.func @padded_with_two_values(%x: tensor<1x94x3x3xi8>) -> tensor<1x2x3x3x64xi8> {
  %0 = stow.shuffle %x from nchw to nchw4 pad(0 : i8) : tensor<1x94x3x3xi8>
  %1 = stow.shuffle %0 from nchw4 to nchw64 pad(1 : i8) : tensor<1x24x3x3x4xi8>
  return %1 : tensor<1x2x3x3x64xi8>
}

// Shuffles among casts.

// CHECK-LABEL: @cancel_between_casts
// CHECK-COUNT-2: = stow.typecvt
func.func @cancel_between_casts(%x: tensor<32x4x28x28xf32>) -> tensor<32x4x28x28xf32> {
  %0 = stow.typecvt %x : tensor<32x4x28x28xf32> -> tensor<32x4x28x28x!q8>
  %1 = stow.shuffle %0 from nchw to nchw4 : tensor<32x4x28x28x!q8>
  %2 = stow.shuffle %1 from nchw4 to nchw : tensor<32x1x28x28x4x!q8>
  %3 = stow.typecvt %2 : tensor<32x4x28x28x!q8> -> tensor<32x4x28x28xf32>
  return %3 : tensor<32x4x28x28xf32>
}

// CHECK-LABEL: @compose_between_casts
// CHECK: = stow.typecvt
// CHECK: = stow.shuffle %0 from nchw to nchw4 :
// CHECK: = stow.typecvt
func.func @compose_between_casts(%x: tensor<32x32x28x28xf32>) -> tensor<32x8x28x28x4xf32> {
  %0 = stow.typecvt %x : tensor<32x32x28x28xf32> -> tensor<32x32x28x28x!q8>
  %1 = stow.shuffle %0 from nchw to nchw4 : tensor<32x32x28x28x!q8>
  %2 = stow.shuffle %1 from nchw4 to nchw32 : tensor<32x8x28x28x4x!q8>
  %3 = stow.shuffle %2 from nchw32 to nchw4 : tensor<32x1x28x28x32x!q8>
  %4 = stow.typecvt %3 : tensor<32x8x28x28x4x!q8> -> tensor<32x8x28x28x4xf32>
  return %4 : tensor<32x8x28x28x4xf32>
}

// CHECK-LABEL: @narrowest_place
// CHECK: = stow.typecvt
// CHECK: = stow.shuffle %0 from nchw4 to nhwc : tensor<2x2x3x3x4x!quant.uniform<i4
// CHECK: = stow.typecvt
func.func @narrowest_place(%x: tensor<2x2x3x3x4xf32>) -> tensor<2x3x3x8xf32> {
  %0 = stow.shuffle %x from nchw4 to nchw : tensor<2x2x3x3x4xf32>
  %1 = stow.typecvt %0 : tensor<2x8x3x3xf32> -> tensor<2x8x3x3x!q4>
  %2 = stow.typecvt %1 : tensor<2x8x3x3x!q4> -> tensor<2x8x3x3xf32>
  %3 = stow.shuffle %2 from nchw to nhwc : tensor<2x8x3x3xf32>
  return %3 : tensor<2x3x3x8xf32>
}

// CHECK-LABEL: @padding_goes_through_a_cast
// CHECK: = stow.typecvt
// CHECK: = stow.shuffle %0 from nchw to nchw4 pad(zero_point)
func.func @padding_goes_through_a_cast(%x: tensor<1x3x3x3xf32>) -> tensor<1x1x3x3x4x!q8> {
  %0 = stow.shuffle %x from nchw to nchw4 pad(0.0 : f32) : tensor<1x3x3x3xf32>
  %1 = stow.typecvt %0 : tensor<1x1x3x3x4xf32> -> tensor<1x1x3x3x4x!q8>
  return %1 : tensor<1x1x3x3x4x!q8>
}

// CHECK-LABEL: @padding_that_the_narrow_type_lacks
// CHECK: = stow.typecvt
// CHECK: = stow.shuffle %0 from nchw to nchw4 pad(5.000000e-01 : f32)
func.func @padding_that_the_narrow_type_lacks(%x: tensor<1x7x3x3xi8>) -> tensor<1x2x3x3x4xf32> {
  %0 = stow.typecvt %x from signed : tensor<1x7x3x3xi8> -> tensor<1x7x3x3xf32>
  %1 = stow.shuffle %0 from nchw to nchw4 pad(0.5 : f32) : tensor<1x7x3x3xf32>
  return %1 : tensor<1x2x3x3x4xf32>
}
