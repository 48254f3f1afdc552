// RUN: stow-opt %s --split-input-file --stow-partition | FileCheck %s

// Each product takes its fill, its transpose and its activation.
// CHECK-LABEL: @two_layers
// CHECK-NEXT: %[[H:.*]] = stow.partition(%arg0, %arg1)
// CHECK:        linalg.fill
// CHECK:        linalg.matmul
// CHECK:        math.tanh
// CHECK:      stow.partition(%arg1, %[[H]])
// CHECK-DAG:    linalg.fill
// CHECK-DAG:    stow.shuffle
// CHECK:        linalg.matmul
// CHECK:        stow.typecvt
// CHECK-NOT:  stow.partition
!m = tensor<8x8xf32>
func.func @two_layers(%x: !m, %w: !m) -> tensor<8x8xf16> {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : !m
  %z = linalg.fill ins(%zero : f32) outs(%e : !m) -> !m
  %p = linalg.matmul ins(%x, %w : !m, !m) outs(%z : !m) -> !m
  %h = math.tanh %p : !m
  %t = stow.shuffle %w permute [1, 0] : !m -> !m
  %q = linalg.matmul ins(%h, %t : !m, !m) outs(%z : !m) -> !m
  %r = stow.typecvt %q : !m -> tensor<8x8xf16>
  return %r : tensor<8x8xf16>
}

// -----

// CHECK-LABEL: @shared_broadcast
// CHECK-NEXT: stow.partition(%arg1, %arg0)
// CHECK:        linalg.broadcast
// CHECK:      call @opaque
// CHECK-NEXT: stow.partition(%arg1, %{{.*}})
// CHECK:        linalg.broadcast
!m = tensor<8x8xf32>
func.func private @opaque(!m) -> !m
func.func @shared_broadcast(%x: !m, %row: tensor<8xf32>) -> !m {
  %e = tensor.empty() : !m
  %b = linalg.broadcast ins(%row : tensor<8xf32>) outs(%e : !m) dimensions = [0]
  %s = arith.addf %x, %b : !m
  %o = call @opaque(%s) : (!m) -> !m
  %r = arith.mulf %o, %b : !m
  return %r : !m
}

// -----

// Fused, the two wide inputs would be alive beside the wide result.
// CHECK-LABEL: @fusion_would_raise_the_peak
// CHECK:      stow.partition
// CHECK:        arith.cmpf
// CHECK-NEXT:   stow.yield
// CHECK:      stow.partition
// CHECK:        arith.uitofp
!m = tensor<8x8xf32>
func.func private @source() -> !m
func.func @fusion_would_raise_the_peak() -> !m {
  %a = call @source() : () -> !m
  %b = call @source() : () -> !m
  %less = arith.cmpf olt, %a, %b : !m
  %r = arith.uitofp %less : tensor<8x8xi1> to !m
  return %r : !m
}

// -----

// Asking a result for its size must not keep it out of the partition.
// CHECK-LABEL: @dynamic_sizes
// CHECK:      %[[N:.*]] = tensor.dim %arg0
// CHECK-NEXT: stow.partition(%[[N]], %arg0)
// CHECK-NOT:  stow.partition
!d = tensor<?xf32>
func.func @dynamic_sizes(%x: !d) -> !d {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !d
  %e = tensor.empty(%n) : !d
  %a = linalg.exp ins(%x : !d) outs(%e : !d) -> !d
  %m = tensor.dim %a, %c0 : !d
  %f = tensor.empty(%m) : !d
  %b = linalg.abs ins(%a : !d) outs(%f : !d) -> !d
  return %b : !d
}
