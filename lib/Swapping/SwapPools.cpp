//===- SwapPools.cpp - Swaps for all pools of a module --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Swapping/SwapPools.h"

#include "Allocation/IndexWidth.h"
#include "Analysis/Target/Timing.h"
#include "Swapping/HostPlacement.h"
#include "Swapping/Slices.h"

using namespace mlir;
using namespace stow;

static FailureOr<SwappedModule> swapInTurn(ModuleOp module,
                                           const PlannerOptions &options,
                                           const SwapOptions &swaps,
                                           bool usesHost) {
  SmallVector<Pool, 0> pools = getPools(module, options);
  SwappedModule result{{module}, module};
  auto advance = [&](FailureOr<PlannedModule> next) {
    if (failed(next))
      return failure();
    result.module = next->module;
    result.plan = std::move(next->plan);
    llvm::move(next->copies, std::back_inserter(result.copies));
    return success();
  };
  for (auto [index, pool] : llvm::enumerate(pools))
    if (index != findHostPool(pools) &&
        (usesHost || (pool.capacity && swaps.mayEvict)) &&
        failed(advance(searchSwaps(result.module, options, swaps, index))))
      return failure();
  if (result.plan.pools.empty() &&
      failed(advance(previewPlan(module, options))))
    return failure();
  return result;
}

/// The most bytes by which a pool of the device is too small.
static int64_t getExcess(const ModulePlan &plan) {
  int64_t excess = 0;
  for (auto [index, pool] : llvm::enumerate(plan.pools))
    if (pool.capacity && index != findHostPool(plan.pools))
      excess = std::max(excess, getNeed(plan, index) - *pool.capacity);
  return excess;
}

FailureOr<SwappedModule> stow::swapPools(ModuleOp module,
                                         const PlannerOptions &options,
                                         const SwapOptions &swaps) {
  bool usesHost = usesHostPool(module);
  FailureOr<SwappedModule> whole = swapInTurn(module, options, swaps, usesHost);
  if (failed(whole) || !usesHost)
    return whole;

  OwningOpRef<ModuleOp> copy = cloneDetached(module);
  Slicing slicing = swapInSlices(*copy, whole->plan.pools,
                                 /*mayStride=*/getExcess(whole->plan) > 0);
  if (!slicing.isAny)
    return whole;
  FailureOr<SwappedModule> sliced = swapInTurn(*copy, options, swaps, usesHost);
  if (failed(sliced))
    return failure();
  sliced->copies.push_back(std::move(copy));
  auto getRank = [&](const ModulePlan &plan) {
    // State goes back only where it has changed.
    double written = 0;
    for (const FunctionPlan &function : plan.functions)
      if (slicing.writesBack && function.isEntry)
        written += predictTiming(function.function).bytesToHost;
    return std::tuple(getExcess(plan), written, predictSeconds(plan));
  };
  return std::move(getRank(sliced->plan) < getRank(whole->plan) ? sliced
                                                                : whole);
}
