// A table is dequantized only where it is read.
// RUN: stow-opt %s --stow-pipeline="poison report=-" -o %t.mlir 2>&1 | FileCheck %s
// RUN: %execute %t.mlir | FileCheck %s --check-prefix=VALUES

!bytes = tensor<101x4xi8>
!scales = tensor<101xf32>
!table = tensor<101x4xf32>
!rows = tensor<3x4xf32>
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

// Nothing but the result takes memory.
// CHECK-LABEL: @look_up
//  CHECK-NEXT:   pool "device"
//  CHECK-NEXT:     total: 48 bytes
func.func @look_up(%bytes: !bytes, %scales: !scales, %ids: tensor<3xindex>) -> !rows {
  %0 = tensor.empty() : !table
  %table = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%bytes, %scales : !bytes, !scales) outs(%0 : !table) {
  ^bb0(%byte: i8, %scale: f32, %out: f32):
    %number = arith.sitofp %byte : i8 to f32
    %scaled = arith.mulf %number, %scale : f32
    linalg.yield %scaled : f32
  } -> !table
  %1 = tensor.empty() : !rows
  %rows = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<3xindex>) outs(%1 : !rows) {
  ^bb0(%id: index, %out: f32):
    %j = linalg.index 1 : index
    %element = tensor.extract %table[%id, %j] : !table
    linalg.yield %element : f32
  } -> !rows
  return %rows : !rows
}

func.func private @printMemrefF32(tensor<*xf32> {bufferization.access = "read"})

// Element (i, j) is (j - i) * i.
//      VALUES: sizes = [3, 4]
// VALUES-NEXT: [-10000, -9900, -9800, -9700]
// VALUES-NEXT: [-1, 0, 1, 2]
// VALUES-NEXT: [-49, -42, -35, -28]
func.func @main() {
  %bytes = tensor.generate {
  ^bb0(%i: index, %j: index):
    %difference = arith.subi %j, %i : index
    %byte = arith.index_cast %difference : index to i8
    tensor.yield %byte : i8
  } : !bytes
  %scales = tensor.generate {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i32
    %scale = arith.sitofp %n : i32 to f32
    tensor.yield %scale : f32
  } : !scales
  %ids = arith.constant dense<[100, 1, 7]> : tensor<3xindex>
  %rows = call @look_up(%bytes, %scales, %ids) : (!bytes, !scales, tensor<3xindex>) -> !rows
  %any = tensor.cast %rows : !rows to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}
