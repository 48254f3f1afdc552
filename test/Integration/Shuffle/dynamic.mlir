// RUN: stow-opt %s --stow-raise --stow-canonicalize -o %t
// RUN: FileCheck %s --check-prefix=IR < %t
// RUN: stow-opt %t --stow-lower-tensors | %execute | FileCheck %s

!matrix = tensor<?x?xi32>
func.func private @printMemrefI32(tensor<*xi32>)

// IR-LABEL: @transposes_meet
// IR-NOT: stow.shuffle
// IR: return
func.func @transposes_meet(%x: !matrix) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = stow.shuffle %x permute [1, 0] : !matrix
  %rows = tensor.dim %t, %c0 : !matrix
  %columns = tensor.dim %t, %c1 : !matrix
  %empty = tensor.empty(%rows, %columns) : !matrix
  %twice = linalg.add ins(%t, %t : !matrix, !matrix) outs(%empty : !matrix) -> !matrix
  %padded = tensor.pad %twice low[%c1, 0] high[0, 0] {
  ^bb0(%i: index, %j: index):
    %nine = arith.constant 9 : i32
    tensor.yield %nine : i32
  } : !matrix to !matrix
  %back = stow.shuffle %padded permute [1, 0] : !matrix
  return %back : !matrix
}
// CHECK:      [9, 2, 4, 6],
// CHECK-NEXT: [9, 8, 10, 12]]

// IR-LABEL: @pack_and_unpack
// IR: %[[PACKED:.*]] = stow.shuffle
// IR-NOT: stow.shuffle
// IR: return %[[PACKED]], %arg0
func.func @pack_and_unpack(%x: !matrix, %tile: index) -> (tensor<?x?x?xi32>, !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rows = tensor.dim %x, %c0 : !matrix
  %columns = tensor.dim %x, %c1 : !matrix
  %pad = arith.constant -1 : i32
  %tiles = tensor.empty(%c2, %rows, %tile) : tensor<?x?x?xi32>
  %packed = linalg.pack %x padding_value(%pad : i32) outer_dims_perm = [1, 0]
      inner_dims_pos = [1] inner_tiles = [%tile] into %tiles : !matrix -> tensor<?x?x?xi32>
  %empty = tensor.empty(%rows, %columns) : !matrix
  %back = linalg.unpack %packed outer_dims_perm = [1, 0]
      inner_dims_pos = [1] inner_tiles = [%tile] into %empty : tensor<?x?x?xi32> -> !matrix
  return %packed, %back : tensor<?x?x?xi32>, !matrix
}
// CHECK:      [1, 2],
// CHECK-NEXT: [4, 5]],
// CHECK-NEXT: [3, -1],
// CHECK-NEXT: [6, -1]]]

func.func @main() {
  %c2 = arith.constant 2 : index
  %values = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %x = tensor.cast %values : tensor<2x3xi32> to !matrix
  %y = call @transposes_meet(%x) : (!matrix) -> !matrix
  %z:2 = call @pack_and_unpack(%x, %c2) : (!matrix, index) -> (tensor<?x?x?xi32>, !matrix)
  %anyY = tensor.cast %y : !matrix to tensor<*xi32>
  %anyZ = tensor.cast %z#0 : tensor<?x?x?xi32> to tensor<*xi32>
  call @printMemrefI32(%anyY) : (tensor<*xi32>) -> ()
  call @printMemrefI32(%anyZ) : (tensor<*xi32>) -> ()
  return
}
