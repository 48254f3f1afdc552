//===- InsertSwaps.cpp - Meet a budget by swapping ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Pools.h"
#include "Analysis/Timing.h"
#include "Report/PlanReport.h"
#include "Report/Reports.h"
#include "Transforms/Memory/IndexWidth.h"
#include "Transforms/Swap/HostPlacement.h"
#include "Transforms/Swap/Slices.h"
#include "Transforms/Swap/SwapSearch.h"
#include "Verify/UndefinedReads.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/Attributes.h"
#include "stow/Dialect/MemoryOps.h"
#include "stow/Transforms/MemoryPasses.h"

namespace stow {
#define GEN_PASS_DEF_INSERTSWAPS
#include "stow/Transforms/MemoryPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
struct InsertSwapsPass : stow::impl::InsertSwapsBase<InsertSwapsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(run()))
      signalPassFailure();
  }

private:
  FailureOr<swaps::SolverOptions> getSolverOptions();
  LogicalResult refuse(SwapSearch &search, const SwapSearch::Attempt &smallest,
                       unsigned pool);
  LogicalResult run();
};
} // namespace

FailureOr<swaps::SolverOptions> InsertSwapsPass::getSolverOptions() {
  std::optional<int64_t> least, most;
  if (failed(readByteOption(&getContext(), "min-size", minSize, least)) ||
      failed(readByteOption(&getContext(), "max-bytes", maxBytes, most)))
    return failure();
  swaps::SolverOptions options;
  options.isGreedy = strategy == SwapStrategy::Greedy;
  options.filter = {least.value_or(0), share};
  options.prefetch = prefetch;
  options.isSerial = serial;
  options.maxEvictions = maxSwaps < 0 ? INT64_MAX : maxSwaps;
  options.maxEvictedBytes = most.value_or(INT64_MAX);
  if (effort != offsets::Effort::Default)
    options.work = effort == offsets::Effort::High ? 10 * options.work : 0;

  return options;
}

LogicalResult InsertSwapsPass::refuse(SwapSearch &search,
                                      const SwapSearch::Attempt &smallest,
                                      unsigned pool) {
  const StageLog &log = getAnalysis<StageLog>();
  (void)writeReports(smallest.plan, *report, log);
  return checkCapacities(
      smallest.plan,
      [&](InFlightDiagnostic &error, const FunctionPlan &plan,
          unsigned overfull) {
        if (overfull != pool)
          return;
        search.explain(error, FunctionOpInterface(plan.function).getName(),
                       smallest.total);
        error << "; the least budget that works is " << smallest.total;
        // For a driver that compares refusals.
        error.getUnderlyingDiagnostic()->getMetadata().emplace_back(
            smallest.total);
      },
      &log);
}

/// `stow-plan-memory` refuses these, and says why.
static bool isPlannable(ModuleOp module, ArenaSource arena) {
  return !module
              .walk([&](Operation *op) {
                bool needsOwnRun = isa<ModuleOp>(op) && op != module &&
                                   (op->hasAttr(annotation::target) ||
                                    arena == ArenaSource::Global);
                return isa<SlotOp>(op) || needsOwnRun ? WalkResult::interrupt()
                                                      : WalkResult::advance();
              })
              .wasInterrupted();
}

static bool namesHostPool(ModuleOp module) {
  auto target = module->getAttrOfType<TargetAttr>(annotation::target);
  return target && llvm::any_of(target.getPools().getAsRange<PoolAttr>(),
                                [](PoolAttr pool) {
                                  return pool.getName() == annotation::hostPool;
                                });
}

namespace {
struct Outcome {
  OwningOpRef<ModuleOp> module;
  /// Of the last pool that was looked at.
  std::unique_ptr<SwapSearch> search;
  SwapSearch::Attempt attempt;
  std::optional<unsigned> overfullPool;
  double seconds = 0;

  /// What fits comes first, the quicker before the slower.
  std::pair<int64_t, double> getRank() const {
    return {overfullPool ? attempt.total : 0, seconds};
  }
};
} // namespace

static FailureOr<Outcome> fitPools(OwningOpRef<ModuleOp> module,
                                   const PlannerOptions &options,
                                   const swaps::SolverOptions &solver,
                                   bool hasHost) {
  SmallVector<Pool, 0> pools = getPools(*module, options);
  bool usesHost = usesHostPool(*module);
  Outcome outcome{std::move(module)};
  for (auto [index, pool] : llvm::enumerate(pools)) {
    if (index == findHostPool(pools) || (!usesHost && !pool.capacity))
      continue;
    outcome.search = std::make_unique<SwapSearch>(*outcome.module, options,
                                                  solver, index, hasHost);
    FailureOr<SwapSearch::Attempt> attempt = outcome.search->run();
    if (failed(attempt))
      return failure();
    outcome.attempt = std::move(*attempt);
    if (outcome.attempt.total > pool.capacity.value_or(INT64_MAX)) {
      outcome.overfullPool = index;
      return outcome;
    }
    if (outcome.attempt.module)
      outcome.module = std::move(outcome.attempt.module);
  }
  outcome.module->walk([&](FunctionOpInterface function) {
    outcome.seconds += predictTiming(function).seconds;
  });
  return outcome;
}

LogicalResult InsertSwapsPass::run() {
  ModuleOp module = getOperation();
  FailureOr<PlannerOptions> options = checkPlannerOptions(
      &getContext(), {std::nullopt, alignment, arena, effort}, budget, *count,
      hostBudget);
  FailureOr<swaps::SolverOptions> solver = getSolverOptions();
  SmallVector<OnHost> onHost;
  if (failed(options) || failed(solver) ||
      failed(readKinds(&getContext(), "host", *host,
                       {"arguments", "constants", "results"}, onHost)) ||
      failed(checkReportDestinations(*report, module)))
    return failure();

  SmallVector<Pool, 0> pools = getPools(module, *options);
  bool usesHost = !host.empty() || usesHostPool(module);
  bool hasBudget = llvm::any_of(
      pools, [](const Pool &pool) { return pool.capacity.has_value(); });
  if ((!usesHost && !hasBudget) || !isPlannable(module, arena)) {
    markAllAnalysesPreserved();
    return success();
  }

  // A static host arena would double the memory of a chip that has only one.
  bool hasHost = arena != ArenaSource::Global || !host.empty() ||
                 options->hostBudget || namesHostPool(module);

  IRMapping clones;
  OwningOpRef<ModuleOp> current = cloneDetached(module, clones);
  markBeforeSwapping(*current);
  if (usesHost && failed(placeOnHost(*current, onHost, *options)))
    return failure();
  OwningOpRef<ModuleOp> sliced = usesHost ? current->clone() : nullptr;
  FailureOr<Outcome> best =
      fitPools(std::move(current), *options, *solver, hasHost);
  Slicing slicing =
      succeeded(best) && sliced ? swapInSlices(*sliced, pools) : Slicing::None;
  // Not every back end can copy a strided slice, so that is a last resort.
  if (slicing == Slicing::Contiguous ||
      (slicing == Slicing::Strided && best->overfullPool)) {
    FailureOr<Outcome> other =
        fitPools(std::move(sliced), *options, *solver, hasHost);
    if (failed(other) || other->getRank() < best->getRank())
      best = std::move(other);
  }
  if (failed(best))
    return failure();
  if (best->overfullPool)
    return refuse(*best->search, best->attempt, *best->overfullPool);
  unmarkFunctionsWithoutSwaps(*best->module);
  module.getBodyRegion().takeBody(best->module->getBodyRegion());
  return success();
}
