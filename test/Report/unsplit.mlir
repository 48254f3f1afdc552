// RUN: stow-opt %s --stow-pipeline="skip=fuse report=-,%t.json" -o /dev/null 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=JSON < %t.json

// There is nothing to explain if the budget is met, or if nothing is tiled.
// RUN: stow-opt %s --stow-pipeline="budget=1MiB report=-,%t.json" -o /dev/null 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: FileCheck %s --check-prefix=NONE < %t.json
// RUN: stow-opt %s --stow-pipeline="skip=tile report=-" -o /dev/null 2>&1 | FileCheck %s --check-prefix=NONE
// NONE-NOT: {{not split further|"unsplit"}}

!square = tensor<64x64xf32>
!row = tensor<64xf32>

// CHECK-LABEL: not split further in @kept
//       CHECK:   'linalg.exp' at {{.*}}unsplit.mlir:[[#@LINE+4]]:8: it is a call, has side effects, or is marked to stay as it is
//        JSON: "unsplit":
//   JSON-NEXT:   {"op":"linalg.exp","location":"{{.*}}unsplit.mlir:[[#@LINE+2]]:8","reason":"it is a call, has side effects, or is marked to stay as it is"}
func.func @kept(%x: !square) -> !square {
  %0 = linalg.exp {stow.keep} ins(%x : !square) outs(%x : !square) -> !square
  return %0 : !square
}

// CHECK-LABEL: not split further in @returned
//  CHECK-NEXT:   'linalg.{{.*}}: 16384 of the 16384 bytes there are tensors that other ops need whole
func.func @returned(%x: !square) -> !square {
  %0 = math.exp %x : !square
  return %0 : !square
}

// CHECK-LABEL: not split further in @no_axis
//  CHECK-NEXT:   'linalg.softmax' at {{.*}}: it has no dimension that can be split
func.func @no_axis(%x: tensor<4096xf32>) -> tensor<4096xf32> {
  %0 = tensor.empty() : tensor<4096xf32>
  %1 = linalg.softmax dimension(0) ins(%x : tensor<4096xf32>) outs(%0 : tensor<4096xf32>) -> tensor<4096xf32>
  return %1 : tensor<4096xf32>
}

// CHECK-LABEL: not split further in @thinnest
//  CHECK-NEXT:   'linalg.reduce' at {{.*}}: its slices are as thin as they can be; 4 of the {{[0-9]+}} bytes there stay beside its slices
func.func @thinnest(%x: !row, %init: tensor<f32>) -> tensor<f32> {
  %0 = tensor.empty() : tensor<64x2048xf32>
  %1 = linalg.broadcast ins(%x : !row) outs(%0 : tensor<64x2048xf32>) dimensions = [1]
  %2 = linalg.reduce { arith.addf } ins(%1 : tensor<64x2048xf32>) outs(%init : tensor<f32>) dimensions = [0, 1]
  return %2 : tensor<f32>
}

// CHECK-LABEL: not split further in @too_dear
//  CHECK-NEXT:   'linalg.dot' at {{.*}}: thinner slices would add too much work; 4 of the {{[0-9]+}} bytes there stay beside its slices
func.func @too_dear(%x: tensor<65536xf32>, %init: tensor<f32>) -> tensor<f32> {
  %0 = math.exp %x : tensor<65536xf32>
  %1 = linalg.dot ins(%0, %x : tensor<65536xf32>, tensor<65536xf32>) outs(%init : tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}
