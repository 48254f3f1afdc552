// RUN: stow-opt %s --stow-schedule | FileCheck %s
// An op that runs again differs from the first by its mark, so `cse` keeps both.
// RUN: stow-opt %s --stow-schedule --cse | FileCheck %s
// RUN: stow-opt %s --stow-schedule=recompute=false | FileCheck %s --check-prefix=KEPT

!t = tensor<64x64xf32>
#id = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: @broadcast
// CHECK: linalg.broadcast
// CHECK-COUNT-2: linalg.matmul
// CHECK: linalg.broadcast
// CHECK: linalg.add
// KEPT-LABEL: @broadcast
// KEPT: linalg.broadcast
// KEPT-NOT: linalg.broadcast
// KEPT: return
func.func @broadcast(%v: tensor<64xf32>, %w: !t) -> !t {
  %e = tensor.empty() : !t
  %b = linalg.broadcast ins(%v : tensor<64xf32>) outs(%e : !t) dimensions = [0]
  %0 = linalg.matmul ins(%b, %w : !t, !t) outs(%w : !t) -> !t
  %1 = linalg.matmul ins(%0, %w : !t, !t) outs(%w : !t) -> !t
  %2 = linalg.add ins(%1, %b : !t, !t) outs(%e : !t) -> !t
  return %2 : !t
}

// CHECK-LABEL: @kept_op
// CHECK: linalg.broadcast
// CHECK-NOT: linalg.broadcast
// CHECK: return
func.func @kept_op(%v: tensor<64xf32>, %w: !t) -> !t {
  %e = tensor.empty() : !t
  %b = linalg.broadcast ins(%v : tensor<64xf32>) outs(%e : !t) dimensions = [0] {stow.keep}
  %0 = linalg.matmul ins(%b, %w : !t, !t) outs(%w : !t) -> !t
  %1 = linalg.matmul ins(%0, %w : !t, !t) outs(%w : !t) -> !t
  %2 = linalg.add ins(%1, %b : !t, !t) outs(%e : !t) -> !t
  return %2 : !t
}

// A second exponential would be a large share of this function's work.
// CHECK-LABEL: @too_costly
// CHECK: linalg.exp
// CHECK-NOT: linalg.exp
// CHECK: return
func.func @too_costly(%a: !t) -> !t {
  %e = tensor.empty() : !t
  %b = linalg.exp ins(%a : !t) outs(%e : !t) -> !t
  %0 = linalg.abs ins(%b : !t) outs(%e : !t) -> !t
  %1 = linalg.transpose ins(%0 : !t) outs(%e : !t) permutation = [1, 0]
  %2 = linalg.add ins(%1, %b : !t, !t) outs(%e : !t) -> !t
  return %2 : !t
}

// Two results wait for late readers, so their one input waits instead.
// CHECK-LABEL: @results_of_a_fused_op
// CHECK: %[[X:.+]] = linalg.matmul
// CHECK: linalg.generic {{.*}} ins(%[[X]] :
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.negf
// CHECK-NEXT: linalg.yield
// CHECK-COUNT-2: linalg.matmul
// CHECK: linalg.generic {{.*}} ins(%[[X]] :
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: linalg.yield
// CHECK: linalg.generic {{.*}} ins(%[[X]] :
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.yield
func.func @results_of_a_fused_op(%w: !t) -> !t {
  %e = tensor.empty() : !t
  %x = linalg.matmul ins(%w, %w : !t, !t) outs(%w : !t) -> !t
  %r:3 = linalg.generic {indexing_maps = [#id, #id, #id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%x : !t) outs(%e, %e, %e : !t, !t, !t) {
  ^bb0(%in: f32, %o0: f32, %o1: f32, %o2: f32):
    %n = arith.negf %in : f32
    %p = arith.mulf %in, %in : f32
    %s = arith.addf %in, %in : f32
    linalg.yield %n, %p, %s : f32, f32, f32
  } -> (!t, !t, !t)
  %0 = linalg.matmul ins(%r#0, %w : !t, !t) outs(%w : !t) -> !t
  %1 = linalg.matmul ins(%0, %w : !t, !t) outs(%w : !t) -> !t
  %2 = linalg.add ins(%1, %r#1 : !t, !t) outs(%e : !t) -> !t
  %3 = linalg.mul ins(%2, %r#2 : !t, !t) outs(%e : !t) -> !t
  return %3 : !t
}
