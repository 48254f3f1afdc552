//===- InsertSwaps.cpp - Meet a budget by swapping ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Pools.h"
#include "Report/PlanReport.h"
#include "Report/Reports.h"
#include "Transforms/Swap/HostPlacement.h"
#include "Transforms/Swap/SwapSearch.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "stow/Dialect/Annotations.h"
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
        search.explain(error, FunctionOpInterface(plan.function).getName());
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

/// Whether the only host buffers are allocations, and none is swapped.
static bool onlyAllocatesOnHost(ModuleOp module) {
  return !module
              .walk([](Operation *op) {
                auto function = dyn_cast<FunctionOpInterface>(op);
                bool isGiven = function ? hasHostSignature(function)
                                        : isa<memref::GlobalOp>(op) &&
                                              op->hasAttr(annotation::pool);
                return isGiven || isa<SwapOpInterface>(op)
                           ? WalkResult::interrupt()
                           : WalkResult::advance();
              })
              .wasInterrupted();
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
  auto devicePools = llvm::filter_to_vector(
      llvm::seq<unsigned>(pools.size()), [&](unsigned pool) {
        return pool != findHostPool(pools) &&
               (usesHost || pools[pool].capacity);
      });
  if (devicePools.empty() || !isPlannable(module, arena)) {
    markAllAnalysesPreserved();
    return success();
  }

  IRMapping clones;
  OwningOpRef<ModuleOp> current = cloneDetached(module, clones);
  if (usesHost && failed(placeOnHost(*current, onHost, *options)))
    return failure();
  for (unsigned pool : devicePools) {
    SwapSearch search(*current, *options, *solver, pool);
    // A program that fits by computing on its own host allocations keeps
    // working, though the verifier warns.
    bool mayStay = usesHost && onlyAllocatesOnHost(*current);
    FailureOr<SwapSearch::Attempt> attempt = search.run(mayStay);
    if (failed(attempt))
      return failure();
    if (attempt->total > pools[pool].capacity.value_or(INT64_MAX))
      return refuse(search, *attempt, pool);
    if (attempt->module)
      current = std::move(attempt->module);
  }
  module.getBodyRegion().takeBody(current->getBodyRegion());
  return success();
}
