// RUN: stow-opt %s --split-input-file --stow-tile | FileCheck %s
// RUN: stow-opt %s --split-input-file \
// RUN:   --pass-pipeline='builtin.module(func.func(stow-tile))' | FileCheck %s

// The hidden layer exists only by parts of a row, over which the sum is carried.
// CHECK-LABEL: @hidden_layer
//   CHECK-NOT:   tensor<64x512xf32>
//       CHECK:   scf.for
//       CHECK:     %[[ZEROS:.*]] = linalg.fill {{.*}} -> tensor<1x8xf32>
//       CHECK:     %[[ROW:.*]] = scf.for {{.*}} iter_args(%[[SUM:.*]] = %[[ZEROS]])
//       CHECK:       linalg.matmul {{.*}} -> tensor<1x32xf32>
//       CHECK:       linalg.matmul {{.*}} outs(%[[SUM]] : tensor<1x8xf32>)
//       CHECK:     tensor.insert_slice %[[ROW]]
func.func @hidden_layer(%x: tensor<64x8xf32>, %up: tensor<8x512xf32>, %down: tensor<512x8xf32>) -> tensor<64x8xf32> {
  %zero = arith.constant 0.0 : f32
  %0 = tensor.empty() : tensor<64x512xf32>
  %1 = linalg.fill ins(%zero : f32) outs(%0 : tensor<64x512xf32>) -> tensor<64x512xf32>
  %2 = linalg.matmul ins(%x, %up : tensor<64x8xf32>, tensor<8x512xf32>) outs(%1 : tensor<64x512xf32>) -> tensor<64x512xf32>
  %3 = tensor.empty() : tensor<64x8xf32>
  %4 = linalg.fill ins(%zero : f32) outs(%3 : tensor<64x8xf32>) -> tensor<64x8xf32>
  %5 = linalg.matmul ins(%2, %down : tensor<64x512xf32>, tensor<512x8xf32>) outs(%4 : tensor<64x8xf32>) -> tensor<64x8xf32>
  return %5 : tensor<64x8xf32>
}

// -----

// A later, larger result sets the peak, so halves are thin enough.
// CHECK-LABEL: @largest_slices
//       CHECK:   scf.for
//       CHECK:     linalg.broadcast {{.*}} outs(%{{.*}} : tensor<32x100xf32>)
func.func @largest_slices(%x: tensor<64xf32>, %init: tensor<64xf32>) -> tensor<64x60xf32> {
  %0 = tensor.empty() : tensor<64x100xf32>
  %1 = linalg.broadcast ins(%x : tensor<64xf32>) outs(%0 : tensor<64x100xf32>) dimensions = [1]
  %2 = linalg.reduce { arith.addf } ins(%1 : tensor<64x100xf32>) outs(%init : tensor<64xf32>) dimensions = [1]
  %3 = tensor.empty() : tensor<64x60xf32>
  %4 = linalg.broadcast ins(%2 : tensor<64xf32>) outs(%3 : tensor<64x60xf32>) dimensions = [1] {stow.keep}
  return %4 : tensor<64x60xf32>
}

// -----

// A sum is split along its outermost loop and carried. Any other order would change its rounding.
// CHECK-LABEL: @sum_keeps_its_order
//       CHECK:   scf.for {{.*}} iter_args(%[[SUM:.*]] = %arg1)
//   CHECK-NOT:     scf.for
//       CHECK:     %[[NEXT:.*]] = linalg.reduce { arith.addf } ins(%{{.*}} : tensor<1x512xf32>) outs(%[[SUM]] : tensor<f32>)
//  CHECK-NEXT:     scf.yield %[[NEXT]]
func.func @sum_keeps_its_order(%x: tensor<64xf32>, %init: tensor<f32>) -> tensor<f32> {
  %0 = tensor.empty() : tensor<64x512xf32>
  %1 = linalg.broadcast ins(%x : tensor<64xf32>) outs(%0 : tensor<64x512xf32>) dimensions = [1]
  %2 = linalg.reduce { arith.addf } ins(%1 : tensor<64x512xf32>) outs(%init : tensor<f32>) dimensions = [0, 1]
  return %2 : tensor<f32>
}

// CHECK-LABEL: @kept
//   CHECK-NOT:   scf.for
func.func @kept(%x: tensor<64xf32>, %init: tensor<64xf32>) -> tensor<64xf32> {
  %0 = tensor.empty() : tensor<64x4096xf32>
  %1 = linalg.broadcast ins(%x : tensor<64xf32>) outs(%0 : tensor<64x4096xf32>) dimensions = [1] {stow.keep}
  %2 = linalg.reduce { arith.addf } ins(%1 : tensor<64x4096xf32>) outs(%init : tensor<64xf32>) dimensions = [1]
  return %2 : tensor<64xf32>
}

// CHECK-LABEL: @on_a_stream
//   CHECK-NOT:   scf.for
func.func @on_a_stream(%x: tensor<64xf32>, %init: tensor<64xf32>) -> tensor<64xf32> {
  %0 = tensor.empty() : tensor<64x4096xf32>
  %1 = linalg.broadcast ins(%x : tensor<64xf32>) outs(%0 : tensor<64x4096xf32>) dimensions = [1] {stow.stream = 1}
  %2 = linalg.reduce { arith.addf } ins(%1 : tensor<64x4096xf32>) outs(%init : tensor<64xf32>) dimensions = [1]
  return %2 : tensor<64xf32>
}

// CHECK-LABEL: @users_own_buffer
//   CHECK-NOT:   scf.for
func.func @users_own_buffer(%x: tensor<64xf32>, %init: tensor<64xf32>) -> tensor<64xf32> {
  %0 = bufferization.alloc_tensor() : tensor<64x4096xf32>
  %1 = linalg.broadcast ins(%x : tensor<64xf32>) outs(%0 : tensor<64x4096xf32>) dimensions = [1]
  %2 = linalg.reduce { arith.addf } ins(%1 : tensor<64x4096xf32>) outs(%init : tensor<64xf32>) dimensions = [1]
  return %2 : tensor<64xf32>
}

// CHECK-LABEL: @side_effect_between
//   CHECK-NOT:   scf.for
func.func @side_effect_between(%x: tensor<64xf32>, %init: tensor<64xf32>, %flag: memref<f32>, %f: f32) -> tensor<64xf32> {
  %0 = tensor.empty() : tensor<64x4096xf32>
  %1 = linalg.broadcast ins(%x : tensor<64xf32>) outs(%0 : tensor<64x4096xf32>) dimensions = [1]
  memref.store %f, %flag[] : memref<f32>
  %2 = linalg.reduce { arith.addf } ins(%1 : tensor<64x4096xf32>) outs(%init : tensor<64xf32>) dimensions = [1]
  return %2 : tensor<64xf32>
}

// -----

// The loop writes each slice of its result over the slice that it has read.
// CHECK-LABEL: @residual
//       CHECK:   %[[X:.*]] = call @source
//       CHECK:   scf.for {{.*}} iter_args(%[[CARRIED:.*]] = %[[X]])
//       CHECK:     tensor.extract_slice %[[CARRIED]]
//       CHECK:     tensor.insert_slice %{{.*}} into %[[CARRIED]]
func.func private @source() -> tensor<4096xf32>
func.func @residual() -> tensor<4096xf32> {
  %x = call @source() : () -> tensor<4096xf32>
  %0 = tensor.empty() : tensor<4096x64xf32>
  %1 = linalg.broadcast ins(%x : tensor<4096xf32>) outs(%0 : tensor<4096x64xf32>) dimensions = [1]
  %2 = linalg.reduce { arith.addf } ins(%1 : tensor<4096x64xf32>) outs(%x : tensor<4096xf32>) dimensions = [1]
  return %2 : tensor<4096xf32>
}

// -----

// One sample at a time, and each sample by parts of a row.
// CHECK-LABEL: @dynamic_batch
//       CHECK:   %[[BATCH:.*]] = tensor.dim %arg0
//       CHECK:   scf.for %{{.*}} to %{{.*}} -> (tensor<?x64xf32>)
//       CHECK:     scf.for
//       CHECK:       scf.for
//       CHECK:         linalg.broadcast {{.*}} outs(%{{.*}} : tensor<1x1x256xf32>)
func.func @dynamic_batch(%x: tensor<?x64xf32>) -> tensor<?x64xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x64xf32>
  %0 = tensor.empty(%n) : tensor<?x64x4096xf32>
  %1 = linalg.broadcast ins(%x : tensor<?x64xf32>) outs(%0 : tensor<?x64x4096xf32>) dimensions = [2]
  %m = tensor.dim %1, %c0 : tensor<?x64x4096xf32>
  %2 = tensor.empty(%m) : tensor<?x64xf32>
  %3 = linalg.copy ins(%x : tensor<?x64xf32>) outs(%2 : tensor<?x64xf32>) -> tensor<?x64xf32>
  %4 = linalg.reduce { arith.addf } ins(%1 : tensor<?x64x4096xf32>) outs(%3 : tensor<?x64xf32>) dimensions = [2]
  return %4 : tensor<?x64xf32>
}

// -----

// linalg.softmax has no indexing maps; TilingInterface tells what it reads.
// CHECK-LABEL: @tiling_interface
//       CHECK:   scf.for
//       CHECK:     linalg.softmax dimension(1) {{.*}} -> tensor<1x4096xf32>
func.func @tiling_interface(%x: tensor<64x4096xf32>, %init: tensor<64xf32>) -> tensor<64xf32> {
  %0 = tensor.empty() : tensor<64x4096xf32>
  %1 = linalg.softmax dimension(1) ins(%x : tensor<64x4096xf32>) outs(%0 : tensor<64x4096xf32>) -> tensor<64x4096xf32>
  %2 = linalg.reduce { arith.maximumf } ins(%1 : tensor<64x4096xf32>) outs(%init : tensor<64xf32>) dimensions = [1]
  return %2 : tensor<64xf32>
}

// -----

// CHECK-LABEL: @inside_a_loop
//       CHECK:   scf.for %{{.*}} to %arg1
//       CHECK:     scf.for
//       CHECK:       scf.for
//       CHECK:         linalg.broadcast {{.*}} outs(%{{.*}} : tensor<1x256xf32>)
func.func @inside_a_loop(%x: tensor<64xf32>, %n: index) -> tensor<64xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%state = %x) -> tensor<64xf32> {
    %0 = tensor.empty() : tensor<64x4096xf32>
    %1 = linalg.broadcast ins(%state : tensor<64xf32>) outs(%0 : tensor<64x4096xf32>) dimensions = [1]
    %2 = linalg.reduce { arith.addf } ins(%1 : tensor<64x4096xf32>) outs(%x : tensor<64xf32>) dimensions = [1]
    scf.yield %2 : tensor<64xf32>
  }
  return %r : tensor<64xf32>
}

// -----

// A value that another block uses is still made whole.
// CHECK-LABEL: @used_by_a_later_block
//   CHECK-NOT:   scf.for
//       CHECK:   return %{{.*}} : tensor<64x4096xf32>, tensor<64xf32>
func.func @used_by_a_later_block(%x: tensor<64xf32>) -> (tensor<64x4096xf32>, tensor<64xf32>) {
  %0 = tensor.empty() : tensor<64x4096xf32>
  %1 = linalg.broadcast ins(%x : tensor<64xf32>) outs(%0 : tensor<64x4096xf32>) dimensions = [1]
  %2 = linalg.reduce { arith.addf } ins(%1 : tensor<64x4096xf32>) outs(%x : tensor<64xf32>) dimensions = [1]
  cf.br ^exit
^exit:
  return %1, %2 : tensor<64x4096xf32>, tensor<64xf32>
}
