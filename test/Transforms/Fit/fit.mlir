// A program that fits is neither tiled nor recomputed, and takes one trial.
// RUN: stow-opt %s --stow-fit="skip=partition,fuse budget=48KiB" | FileCheck %s --check-prefix=PLAIN --implicit-check-not=scf.for --implicit-check-not=linalg.broadcast --implicit-check-not=stow.swap
// RUN: stow-opt %s --stow-fit=budget=1MiB --remarks-filter=stow -o /dev/null 2>&1 | FileCheck %s --check-prefix=ONE --implicit-check-not=remark:

// PLAIN: func.func @f({{.*}}memref<64xf32>
// PLAIN: linalg.broadcast
// ONE: remark: {{.*}} Trial {{.*}} Bytes=32768, Estimate=32768, Fuses=true, Loops=0, Recomputes=false, Seconds={{[1-9]}}

// It does both for a smaller budget, and for the lowest peak where there is none.
// RUN: stow-opt %s --stow-fit="skip=partition,fuse,tile" | FileCheck %s --check-prefix=RECOMPUTED
// RUN: stow-opt %s --stow-fit="skip=partition,fuse,tile budget=32KiB" | FileCheck %s --check-prefix=RECOMPUTED
// RUN: stow-opt %s --stow-fit | FileCheck %s --check-prefix=TILED
// RUN: stow-opt %s --stow-fit=budget=24KiB --stow-plan-memory=budget=24KiB | FileCheck %s --check-prefix=TILED

// RECOMPUTED-COUNT-2: linalg.broadcast
// TILED: scf.for

// RUN: stow-opt %s --stow-fit=budget=24KiB --debug-only=stow-fit -o /dev/null 2>&1 | FileCheck %s --check-prefix=TRACE

// TRACE: [stow-fit {{.*}}] trial 1: fuses 1, recomputes 0, 0 loops
// TRACE-NEXT: without evictions, for a budget of 24576: 32768 bytes, {{.*}} s
// TRACE-NEXT: trial 2: fuses 1, recomputes 0, 1 loops

// A capacity is a budget, whether it is met or not.
// DEFINE: %{bytes} = 0
// DEFINE: %{not} =
// DEFINE: %{both} = \
// DEFINE:   sed 's/^module {/module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "device", capacity = %{bytes}>]>} {/' %s \
// DEFINE:   | %{not} stow-opt --stow-pipeline 2>&1 | grep -v ^module > %t \
// DEFINE:   && %{not} stow-opt --stow-pipeline=budget=%{bytes} < %s 2>&1 | grep -v ^module | diff %t -
// REDEFINE: %{bytes} = 1000000
// RUN: %{both} && not grep scf.for %t
// REDEFINE: %{bytes} = 24576
// RUN: %{both} && grep scf.for %t
// REDEFINE: %{bytes} = 100
// REDEFINE: %{not} = not
// RUN: %{both} && grep 'the least budget that works' %t

// DEFINE: %{says} = 2>&1 | FileCheck %s --implicit-check-not=error: --check-prefix
// RUN: not stow-opt %s --stow-fit=skip=raise %{says}=SKIP
// RUN: not stow-opt %s --stow-fit=host=weights %{says}=HOST
// RUN: not stow-opt %s --stow-fit="host=results skip=insert-swaps" %{says}=NEEDS-SWAPS
// RUN: not stow-opt %s --stow-fit="swaps={eager}" %{says}=SWAPS
// RUN: not stow-opt %s --stow-fit=budget=plenty %{says}=BUDGET
// RUN: not stow-opt %s --stow-fit=host-budget=-1 %{says}=HOST-BUDGET
// RUN: not stow-opt %s --stow-fit=count=results %{says}=COUNTS
// RUN: not stow-opt %s --stow-fit=alignment=3 %{says}=ALIGNMENT
// RUN: not stow-opt %s --stow-fit=report=plan.doc %{says}=REPORT

// SKIP: error: cannot skip 'raise'; the stages of stow-fit are partition, fuse, lower-tensors, schedule, recompute, tile, insert-swaps
// HOST: error: host takes arguments, constants, results, but has 'weights'
// NEEDS-SWAPS: error: 'host' needs the stage insert-swaps
// SWAPS: error: in 'swaps': {{.*}}no such option eager
// BUDGET: error: budget 'plenty' is not a number of bytes
// HOST-BUDGET: error: host-budget '-1' is not a number of bytes
// COUNTS: error: count takes arguments, constants, stack, but has 'results'
// ALIGNMENT: error: alignment 3 is not a power of two
// REPORT: error: cannot write report 'plan.doc'

!t = tensor<64x64xf32>
module {
  func.func @f(%v: tensor<64xf32>, %w: !t) -> !t {
    %e = tensor.empty() : !t
    %b = linalg.broadcast ins(%v : tensor<64xf32>) outs(%e : !t) dimensions = [0]
    %0 = linalg.matmul ins(%b, %w : !t, !t) outs(%w : !t) -> !t
    %1 = linalg.matmul ins(%0, %w : !t, !t) outs(%w : !t) -> !t
    %2 = linalg.add ins(%1, %b : !t, !t) outs(%e : !t) -> !t
    return %2 : !t
  }
}
