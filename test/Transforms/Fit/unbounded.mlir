// No budget is named while some function has a size without a bound, though
// another function is refused for its bytes alone.

// DEFINE: %{names-none} = 2>&1 | FileCheck %s --implicit-check-not=error: --implicit-check-not="least budget" --implicit-check-not=least_budget
// RUN: not stow-opt %s --stow-pipeline="budget=100 report=%t.json" %{names-none}
// RUN: not stow-opt %s --stow-pipeline="budget=100 skip=insert-swaps" %{names-none}
// RUN: not stow-opt %s --stow-plan-pipeline="budget=100 host=arguments" %{names-none}
// RUN: not stow-opt %s --stow-bufferize --stow-plan-memory=budget=100 %{names-none}
// RUN: FileCheck %s --check-prefix=JSON --implicit-check-not=least_budget < %t.json

// CHECK: error: cannot keep @unbounded within 100 bytes of pool "device": its size has no bound; give the largest extents as 'stow.bound = [...]'

// JSON:      "refusal": {
// JSON-NEXT:   "function": "unbounded",
// JSON:        "cause": "its size has no bound",

// RUN: sed 's|// bound||' %s | not stow-opt --stow-pipeline=budget=100 2>&1 | FileCheck %s --check-prefix=BOUNDED

// BOUNDED: error: @unbounded needs 4000 bytes {{.*}} the least budget that works is 4000

func.func @before(%x: tensor<256xf32>) -> tensor<256xf32> {
  %y = arith.negf %x : tensor<256xf32>
  return %y : tensor<256xf32>
}

func.func @unbounded(%x: tensor<?xf32>
    // bound {stow.bound = [1000]}
    ) -> tensor<?xf32> {
  %y = arith.negf %x : tensor<?xf32>
  return %y : tensor<?xf32>
}

func.func @after(%x: tensor<512xf32>) -> tensor<512xf32> {
  %y = arith.negf %x : tensor<512xf32>
  return %y : tensor<512xf32>
}
