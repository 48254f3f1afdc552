// RUN: stow-opt %s --stow-pipeline="lower=none" | FileCheck %s --check-prefix=MARKED --implicit-check-not=stow.swap
// RUN: stow-opt %s --stow-pipeline="lower=none host=arguments,constants,results" | FileCheck %s --check-prefix=ALL
// RUN: stow-opt %s --stow-pipeline="lower=none host=results arena=global" | FileCheck %s --check-prefix=GLOBAL
// RUN: not stow-opt %s --stow-pipeline="host=weights" 2>&1 | FileCheck %s --check-prefix=WORD
// RUN: not stow-opt %s --stow-pipeline="host=results skip=insert-swaps" 2>&1 | FileCheck %s --check-prefix=SKIPPED

// MARKED-COUNT-1: memref.global {{.*}} {alignment = 64 : i64, stow.pool = "host"}
// MARKED: stow.swap_in

// ALL-COUNT-2: memref.global {{.*}} stow.pool = "host"}
// ALL:      func @layer(%arg0: memref<2x2xf32> {stow.pool = "host"}) -> (memref<2x2xf32> {stow.pool = "host"})
// ALL-COUNT-3: stow.swap_in
// ALL:      stow.swap_out %{{.*}} to %[[RESULT:[^ ]*]]
// ALL:      return %[[RESULT]]

// GLOBAL: func @layer(%arg0: memref<2x2xf32>, %arg1: memref<2x2xf32> {bufferize.result, stow.pool = "host"})
// GLOBAL: stow.swap_out %{{.*}} to %arg1

// WORD: host takes arguments, constants, results, but has 'weights'
// SKIPPED: 'host' needs the stage insert-swaps
!t = tensor<2x2xf32>
func.func @layer(%x: !t) -> !t {
  %weights = arith.constant {stow.pool = "host"} dense<[[1.0, 2.0], [3.0, 4.0]]> : !t
  %bias = arith.constant dense<[[5.0, 6.0], [7.0, 8.0]]> : !t
  %y = linalg.matmul ins(%x, %weights : !t, !t) outs(%bias : !t) -> !t
  return %y : !t
}
