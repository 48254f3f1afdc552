// RUN: stow-opt %s --stow-raise | FileCheck %s

#id = affine_map<(i, j) -> (i, j)>
#swap = affine_map<(i, j) -> (j, i)>
!q = !quant.uniform<i8:f32, 0.1>

// CHECK-LABEL: @permutes_and_casts
// CHECK-NEXT: stow.shuffle %arg0 permute [1, 0]
// CHECK-NEXT: %[[T:.*]] = stow.shuffle %arg0 permute [1, 0]
// CHECK-NEXT: stow.typecvt %[[T]] to unsigned round toward_zero overflow poison
// CHECK-NEXT: stow.typecvt %arg0 : tensor<2x3xf32> -> tensor<2x3xf64>
// CHECK-NEXT: stow.typecvt %arg0 round upward
// CHECK-NEXT: stow.shuffle %arg0 : tensor<2x3xf32> -> tensor<2x1x3xf32>
// CHECK-NEXT: return
func.func @permutes_and_casts(%x: tensor<2x3xf32>) {
  %e0 = tensor.empty() : tensor<3x2xf32>
  %0 = linalg.transpose ins(%x : tensor<2x3xf32>) outs(%e0 : tensor<3x2xf32>) permutation = [1, 0]
  %e1 = tensor.empty() : tensor<3x2xi8>
  %1 = linalg.generic {indexing_maps = [#id, #swap], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<2x3xf32>) outs(%e1 : tensor<3x2xi8>) {
  ^bb0(%in: f32, %out: i8):
    %n = arith.fptoui %in : f32 to i8
    linalg.yield %n : i8
  } -> tensor<3x2xi8>
  %e2 = tensor.empty() : tensor<2x3xf64>
  %2 = linalg.map { arith.extf } ins(%x : tensor<2x3xf32>) outs(%e2 : tensor<2x3xf64>)
  %3 = arith.truncf %x upward : tensor<2x3xf32> to tensor<2x3xf16>
  %e4 = tensor.empty() : tensor<2x1x3xf32>
  %4 = linalg.broadcast ins(%x : tensor<2x3xf32>) outs(%e4 : tensor<2x1x3xf32>) dimensions = [1]
  return
}

// CHECK-LABEL: @packs
// CHECK-NEXT: stow.shuffle %arg0 split {{\[}}[2, 4], [3]] permute [2, 0, 1] pad(1.000000e+00 : f32)
// CHECK-NEXT: stow.shuffle %0 merge {{\[}}[1, 2], [0]] crop [0 to 7]
// CHECK-NEXT: return
func.func @packs(%x: tensor<7x3xf32>) {
  %one = arith.constant 1.0 : f32
  %e0 = tensor.empty() : tensor<3x2x4xf32>
  %0 = linalg.pack %x padding_value(%one : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0]
      inner_tiles = [4] into %e0 : tensor<7x3xf32> -> tensor<3x2x4xf32>
  %e1 = tensor.empty() : tensor<7x3xf32>
  %1 = linalg.unpack %0 outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [4]
      into %e1 : tensor<3x2x4xf32> -> tensor<7x3xf32>
  return
}

// CHECK-LABEL: @reshapes
// CHECK-NEXT: stow.shuffle %arg0 merge {{\[}}[0, 1]] : tensor<?x6xf32> -> tensor<?xf32>
// CHECK-NEXT: stow.shuffle %0 split {{\[}}[?, 3]] permute [0, 1]
// CHECK-NEXT: stow.shuffle %arg1 : tensor<2x3xf32> -> tensor<3x2xf32>
// CHECK-NEXT: tensor.expand_shape
func.func @reshapes(%x: tensor<?x6xf32>, %y: tensor<2x3xf32>, %n: index, %shape: tensor<2xindex>) {
  %0 = tensor.collapse_shape %x [[0, 1]] : tensor<?x6xf32> into tensor<?xf32>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [%n, 3] : tensor<?xf32> into tensor<?x3xf32>
  %2 = tensor.reshape %y(%shape) : (tensor<2x3xf32>, tensor<2xindex>) -> tensor<3x2xf32>
  %3 = tensor.expand_shape %0 [[0, 1]] output_shape [%n, %n] : tensor<?xf32> into tensor<?x?xf32>
  return
}

// CHECK-LABEL: @pack_spelled_out
// CHECK-NEXT: stow.shuffle %arg0 split {{\[}}[8]] permute [0] pad(0 : i8)
// CHECK-COUNT-2: stow.shuffle
// CHECK-NEXT: stow.shuffle %2 permute [0] crop [0 to 7]
func.func @pack_spelled_out(%x: tensor<7xi8>) -> tensor<7xi8> {
  %0 = tensor.pad %x low[0] high[1] {
  ^bb0(%i: index):
    %zero = arith.constant 0 : i8
    tensor.yield %zero : i8
  } : tensor<7xi8> to tensor<8xi8>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [2, 4] : tensor<8xi8> into tensor<2x4xi8>
  %2 = tensor.collapse_shape %1 [[0, 1]] : tensor<2x4xi8> into tensor<8xi8>
  %3 = tensor.extract_slice %2[0] [7] [1] : tensor<8xi8> to tensor<7xi8>
  return %3 : tensor<7xi8>
}

// CHECK-LABEL: @quantized
// CHECK-NEXT: %[[Q:.*]] = stow.typecvt %arg0 round toward_zero
// CHECK-NEXT: return %[[Q]]
func.func @quantized(%x: tensor<4xf32>) -> tensor<4x!q> {
  %0 = quant.qcast %x : tensor<4xf32> to tensor<4x!q>
  %1 = quant.dcast %0 : tensor<4x!q> to tensor<4xf32>
  %2 = quant.qcast %1 : tensor<4xf32> to tensor<4x!q>
  return %2 : tensor<4x!q>
}

// CHECK-LABEL: @left_alone
// CHECK-NOT: = stow.
func.func @left_alone(%x: tensor<2x2xf32>, %v: tensor<2xf32>, %m: memref<2x2xf32>) {
  %e = tensor.empty() : tensor<2x2xf32>
  %buffer = bufferization.alloc_tensor() : tensor<2x2xf32>
  %0 = linalg.transpose ins(%x : tensor<2x2xf32>) outs(%e : tensor<2x2xf32>) permutation = [1, 0] {stow.keep}
  %1 = linalg.transpose ins(%x : tensor<2x2xf32>) outs(%buffer : tensor<2x2xf32>) permutation = [1, 0]
  %2 = linalg.broadcast ins(%v : tensor<2xf32>) outs(%e : tensor<2x2xf32>) dimensions = [1]
  %3 = linalg.copy ins(%x : tensor<2x2xf32>) outs(%e : tensor<2x2xf32>) -> tensor<2x2xf32>
  %4 = linalg.map { math.exp } ins(%x : tensor<2x2xf32>) outs(%e : tensor<2x2xf32>)
  %5 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, i)>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<2x2xf32>) outs(%e : tensor<2x2xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<2x2xf32>
  %6 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<2x2xf32>) outs(%e : tensor<2x2xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %out : f32
  } -> tensor<2x2xf32>
  linalg.transpose ins(%m : memref<2x2xf32>) outs(%m : memref<2x2xf32>) permutation = [1, 0]
  return
}
