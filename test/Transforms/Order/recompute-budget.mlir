// Under a budget a matrix product runs again, with its fill.
// RUN: stow-opt %s --stow-pipeline="budget=48KiB skip=tile,insert-swaps lower=none report=-,%t.json" \
// RUN:   -o %t.mlir 2>&1 | FileCheck %s --check-prefix=SUMMARY
// RUN: FileCheck %s < %t.mlir
// RUN: FileCheck %s --check-prefix=JSON < %t.json

// Later passes leave the plan as it is.
// RUN: stow-opt %t.mlir --cse --canonicalize --stow-verify-plan=budget=48KiB | FileCheck %s

// Nothing runs again if there is room, or if that is forbidden.
// RUN: stow-opt %s --stow-pipeline=budget=64KiB | FileCheck %s --check-prefix=ROOMY
// RUN: not stow-opt %s --stow-pipeline="budget=48KiB skip=tile,insert-swaps,recompute" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REFUSED
// RUN: sed 's/{first}/{stow.keep}/' %s \
// RUN:   | not stow-opt --stow-pipeline="budget=48KiB skip=tile,insert-swaps" 2>&1 | FileCheck %s --check-prefix=REFUSED

// The price decides: over a quick link, a swap takes the place of a slow op.
// RUN: stow-opt %s --stow-pipeline="budget=48KiB skip=tile lower=none" | FileCheck %s --implicit-check-not=stow.swap
// RUN: sed 's/{first}/{stow.cost = 1.0e-3}/' %s | stow-opt --stow-pipeline="budget=48KiB skip=tile lower=none" \
// RUN:   | FileCheck %s --check-prefix=SWAPPED --implicit-check-not=stow.recomputed

// CHECK-COUNT-4: linalg.matmul
// CHECK: linalg.fill {stow.recomputed = 0 : i64}
// CHECK-NEXT: linalg.matmul {first, stow.recomputed = 1 : i64}
// CHECK: linalg.matmul
// CHECK-NOT: linalg.matmul

// SUMMARY: total: 49152 bytes of 49152
// SUMMARY: recomputed in @f
// SUMMARY-NEXT: ops that run again: 2
// SUMMARY-NEXT: added work: 524288 operations, 20.0% of the others
// SUMMARY-NEXT: added time: 0.1 us

// JSON-COUNT-1: "recomputed":true
// JSON-NOT: "recomputed":true
// JSON: "recomputed": {"ops":2,"operations":524288,"other_operations":2621440,

// ROOMY-NOT: stow.recomputed
// REFUSED: the least budget that works is 65536
// SWAPPED: stow.swap_in

!t = tensor<64x64xf32>

func.func @f(%x: !t, %w: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : !t
  %z = linalg.fill ins(%zero : f32) outs(%e : !t) -> !t
  %0 = linalg.matmul {first} ins(%x, %w : !t, !t) outs(%z : !t) -> !t
  %1 = linalg.matmul {stow.keep} ins(%0, %w : !t, !t) outs(%z : !t) -> !t
  %2 = linalg.matmul {stow.keep} ins(%1, %w : !t, !t) outs(%z : !t) -> !t
  %3 = linalg.matmul ins(%1, %2 : !t, !t) outs(%z : !t) -> !t
  %4 = linalg.matmul ins(%3, %0 : !t, !t) outs(%z : !t) -> !t
  return %4 : !t
}
