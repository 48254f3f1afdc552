// The logits of a language model's loss, and their gradient, exist only in slices.
// RUN: stow-opt %s --stow-pipeline="poison report=-" -o %t.mlir 2>&1 | FileCheck %s
// RUN: stow-opt %s --stow-schedule --stow-tile | FileCheck %s --check-prefix=TILED
// RUN: %execute %s > %t.expected
// RUN: %execute %t.mlir | diff %t.expected -
// RUN: FileCheck %s --check-prefix=VALUES < %t.expected

!hidden = tensor<61x8xf32>
!weights = tensor<8x127xf32>
!logits = tensor<61x127xf32>
!column = tensor<61xf32>
#all = affine_map<(t, v) -> (t, v)>
#row = affine_map<(t, v) -> (t)>

// The results take 6016 bytes, and all logits would take 30988.
// CHECK-LABEL: @head
//       CHECK:   total: {{6[0-9][0-9][0-9]}} bytes

// One loop writes the rows of one gradient, and adds to the whole of the other.
// TILED-LABEL: @head
//       TILED:   scf.for
//   TILED-DAG:     linalg.matmul {{.*}} outs(%arg{{[0-9]+}} : tensor<8x127xf32>)
//   TILED-DAG:     tensor.insert_slice {{.*}} into tensor<61x8xf32>
//       TILED:     scf.yield %{{.*}}, %
func.func @head(%x: !hidden, %w: !weights) -> (!hidden, !weights) {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : !logits
  %z = linalg.fill ins(%zero : f32) outs(%e : !logits) -> !logits
  %logits = linalg.matmul ins(%x, %w : !hidden, !weights) outs(%z : !logits) -> !logits
  %powers = linalg.exp ins(%logits : !logits) outs(%e : !logits) -> !logits
  %ec = tensor.empty() : !column
  %zc = linalg.fill ins(%zero : f32) outs(%ec : !column) -> !column
  %totals = linalg.reduce { arith.addf } ins(%powers : !logits) outs(%zc : !column) dimensions = [1]
  // The label of token t is t.
  %error = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%powers, %totals : !logits, !column) outs(%e : !logits) {
  ^bb0(%power: f32, %total: f32, %out: f32):
    %t = linalg.index 0 : index
    %v = linalg.index 1 : index
    %is_label = arith.cmpi eq, %t, %v : index
    %wanted = arith.uitofp %is_label : i1 to f32
    %share = arith.divf %power, %total : f32
    %difference = arith.subf %share, %wanted : f32
    linalg.yield %difference : f32
  } -> !logits

  %ex = tensor.empty() : !hidden
  %zx = linalg.fill ins(%zero : f32) outs(%ex : !hidden) -> !hidden
  %dx = linalg.matmul indexing_maps = [affine_map<(t, h, v) -> (t, v)>, affine_map<(t, h, v) -> (h, v)>, affine_map<(t, h, v) -> (t, h)>]
      ins(%error, %w : !logits, !weights) outs(%zx : !hidden) -> !hidden
  %ew = tensor.empty() : !weights
  %zw = linalg.fill ins(%zero : f32) outs(%ew : !weights) -> !weights
  %dw = linalg.matmul indexing_maps = [affine_map<(h, v, t) -> (t, h)>, affine_map<(h, v, t) -> (t, v)>, affine_map<(h, v, t) -> (h, v)>]
      ins(%x, %error : !hidden, !logits) outs(%zw : !weights) -> !weights
  return %dx, %dw : !hidden, !weights
}

func.func private @noise(%i: index, %j: index) -> f32 {
  %sum = arith.addi %i, %j : index
  %product = arith.muli %sum, %i : index
  %mixed = arith.addi %product, %j : index
  %n = arith.index_cast %mixed : index to i32
  %angle = arith.sitofp %n : i32 to f32
  %sine = math.sin %angle : f32
  return %sine : f32
}

func.func private @printMemrefI32(tensor<*xi32> {bufferization.access = "read"})

// VALUES: sizes = [61, 8]
// VALUES: sizes = [8, 127]
func.func @main() {
  %x = tensor.generate {
  ^bb0(%i: index, %j: index):
    %value = func.call @noise(%i, %j) : (index, index) -> f32
    tensor.yield %value : f32
  } : !hidden
  %w = tensor.generate {
  ^bb0(%i: index, %j: index):
    %value = func.call @noise(%j, %i) : (index, index) -> f32
    tensor.yield %value : f32
  } : !weights
  %dx, %dw = call @head(%x, %w) : (!hidden, !weights) -> (!hidden, !weights)
  %dx_bits = arith.bitcast %dx : !hidden to tensor<61x8xi32>
  %dx_any = tensor.cast %dx_bits : tensor<61x8xi32> to tensor<*xi32>
  call @printMemrefI32(%dx_any) : (tensor<*xi32>) -> ()
  %dw_bits = arith.bitcast %dw : !weights to tensor<8x127xi32>
  %dw_any = tensor.cast %dw_bits : tensor<8x127xi32> to tensor<*xi32>
  call @printMemrefI32(%dw_any) : (tensor<*xi32>) -> ()
  return
}
