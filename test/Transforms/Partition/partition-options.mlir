// RUN: stow-opt %s --stow-partition=max-ops=2 | FileCheck %s --check-prefix=OPS
// RUN: stow-opt %s --stow-partition=max-inputs=2 | FileCheck %s --check-prefix=INPUTS
// RUN: stow-opt %s --stow-partition=max-outputs=1 | FileCheck %s --check-prefix=OUTPUTS
// RUN: stow-opt %s --stow-partition=results=1 | FileCheck %s --check-prefix=RESULTS
// RUN: stow-opt %s --pass-pipeline='builtin.module(func.func(stow-partition,stow-partition))' \
// RUN:   | FileCheck %s --check-prefix=TWICE

// OPS:     :2 = stow.partition(%arg0, %arg1) :
// OPS:     stow.partition(%{{.*}}#1, %arg2, %arg0) :
// OPS-NOT: stow.partition

// An op that is past the limit by itself stays outside.
// INPUTS:      %[[P:.*]]:2 = stow.partition(%arg0, %arg1) :
// INPUTS:      math.fma %[[P]]#1, %arg2, %arg0
// INPUTS-NEXT: stow.partition

// OUTPUTS:     %[[A:.*]] = stow.partition(%arg0) :
// OUTPUTS:     stow.partition(%[[A]], %arg1, %arg2, %arg0) :
// OUTPUTS-NOT: stow.partition

// RESULTS:     stow.partition(%arg0) :
// RESULTS-NOT: stow.partition

// TWICE:     :2 = stow.partition(%arg0, %arg1, %arg2) :
// TWICE-NOT: stow.partition
!t = tensor<4xf32>
func.func @f(%x: !t, %y: !t, %z: !t) -> (!t, !t) {
  %a = math.exp %x : !t
  %b = arith.addf %a, %y : !t
  %c = math.fma %b, %z, %x : !t
  %d = math.sin %c : !t
  return %d, %a : !t, !t
}
