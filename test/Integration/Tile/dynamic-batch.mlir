// RUN: stow-opt %s --stow-pipeline="poison skip=fuse" | %execute | FileCheck %s
// RUN: stow-opt %s --stow-tile | FileCheck %s --check-prefix=TILED

// TILED-LABEL: @spread_and_sum
//       TILED:   scf.for
//       TILED:     scf.for

// Each element x of sample b becomes x + the sum of x * k + b for k below 1000.
func.func @spread_and_sum(%x: tensor<?x4xi32>) -> tensor<?x4xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x4xi32>
  %0 = tensor.empty(%n) : tensor<?x4x1000xi32>
  %1 = linalg.generic {
      indexing_maps = [affine_map<(b, i, k) -> (b, i)>, affine_map<(b, i, k) -> (b, i, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x : tensor<?x4xi32>) outs(%0 : tensor<?x4x1000xi32>) {
  ^bb0(%in: i32, %out: i32):
    %b = linalg.index 0 : index
    %k = linalg.index 2 : index
    %b32 = arith.index_cast %b : index to i32
    %k32 = arith.index_cast %k : index to i32
    %product = arith.muli %in, %k32 : i32
    %sum = arith.addi %product, %b32 : i32
    linalg.yield %sum : i32
  } -> tensor<?x4x1000xi32>
  %2 = linalg.reduce { arith.addi } ins(%1 : tensor<?x4x1000xi32>) outs(%x : tensor<?x4xi32>) dimensions = [2]
  return %2 : tensor<?x4xi32>
}

func.func private @printMemrefI32(tensor<*xi32> {bufferization.access = "read"})

//      CHECK: sizes = [3, 4]
// CHECK-NEXT: [0, 499501, 999002, 1498503]
// CHECK-NEXT: [1000, 1000, 1000, 500501]
// CHECK-NEXT: [-497501, 2000, 2000, 2000]
func.func @main() {
  %x = arith.constant dense<[[0, 1, 2, 3], [0, 0, 0, 1], [-1, 0, 0, 0]]> : tensor<3x4xi32>
  %batch = tensor.cast %x : tensor<3x4xi32> to tensor<?x4xi32>
  %y = call @spread_and_sum(%batch) : (tensor<?x4xi32>) -> tensor<?x4xi32>
  %any = tensor.cast %y : tensor<?x4xi32> to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}
