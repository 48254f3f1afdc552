//===- Tile.cpp - Runs the peak slice by slice ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Pools.h"
#include "Transforms/DiagnosticCapture.h"
#include "Transforms/Swap/HostPlacement.h"
#include "Transforms/Swap/SwapSearch.h"
#include "Transforms/Tile/TileBlocks.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Pass/PassManager.h"
#include "stow/Transforms/MemoryPasses.h"
#include "stow/Transforms/TilePasses.h"
#include "llvm/ADT/ScopeExit.h"

namespace stow {
#define GEN_PASS_DEF_TILE
#include "stow/Transforms/TilePasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

/// How often a target is lowered before the lowest peak is tried.
static constexpr int maxAttempts = 6;
static constexpr int64_t unlimited = std::numeric_limits<int64_t>::max();

namespace {
struct TilePass : stow::impl::TileBase<TilePass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    createBufferize()->getDependentDialects(registry);
    createInsertSwaps()->getDependentDialects(registry);
  }

  void runOnOperation() override;

private:
  struct Trial {
    TileOutcome outcome;
    /// What the budget counts, or nothing if there is no plan or no bound.
    std::optional<int64_t> total;
  };

  Trial tryGoal(ModuleOp module, const PlannerOptions &options, TileGoal goal);
  TileGoal chooseGoal(ModuleOp module, const PlannerOptions &options,
                      int64_t capacity);

  SmallVector<OnHost> onHost;
};
} // namespace

TilePass::Trial TilePass::tryGoal(ModuleOp module,
                                  const PlannerOptions &options,
                                  TileGoal goal) {
  ModuleOp copy = module.clone();
  copy.removeSymNameAttr();
  // The copy inherits the layout. MLIR 22 crashes on combining two equal ones.
  copy->removeAttr(DLTIDialect::kDataLayoutAttrName);
  module.push_back(copy);
  llvm::scope_exit eraseCopy([&] {
    copy.erase();
    getAnalysisManager().invalidate(AnalysisManager::PreservedAnalyses());
  });
  // The passes that come later report whatever goes wrong.
  DiagnosticCapture silence(&getContext());

  Trial trial{tileFunctions(copy, goal), std::nullopt};
  PassManager pipeline(&getContext());
  pipeline.enableVerifier(false);
  pipeline.addPass(createBufferize());
  if (failed(pipeline.run(copy)) || failed(placeOnHost(copy, onHost, options)))
    return trial;
  // Host buffers have to come to the device; evictions are a last resort.
  swaps::SolverOptions stagesOnly;
  stagesOnly.maxEvictions = 0;
  trial.total =
      SwapSearch(copy, options, stagesOnly, /*pool=*/0).findLeastTotal();
  return trial;
}

TileGoal TilePass::chooseGoal(ModuleOp module, const PlannerOptions &options,
                              int64_t capacity) {
  TileGoal untiled{unlimited};
  Trial trial = tryGoal(module, options, untiled);
  if (!trial.total || *trial.total <= capacity)
    return untiled;

  // Estimates know nothing of alignment, gaps and callees, so each miss lowers
  // the target by as much as it missed.
  int64_t leastTotal = *trial.total;
  int64_t untiledPeak = trial.outcome.peak;
  for (double extraWork : {TileGoal().extraWork, 1.0}) {
    int64_t target = std::min(capacity, untiledPeak - 1);
    for (int attempt = 1;; ++attempt) {
      TileGoal goal{attempt > maxAttempts ? 0 : target, extraWork};
      trial = tryGoal(module, options, goal);
      if (!trial.total)
        break;
      if (*trial.total <= capacity)
        return goal;

      if (trial.outcome.peak > goal.bytes || goal.bytes <= 0)
        break;
      target = trial.outcome.peak -
               std::max(*trial.total - capacity, (target >> 8) << attempt);
    }
  }

  // Swaps must do the rest. What they start from does not depend on the budget,
  // so that the least budget which they name does work.
  TileGoal best = untiled;
  for (double extraWork : {TileGoal().extraWork, 1.0}) {
    trial = tryGoal(module, options, {0, extraWork});
    // Much more work has to save much.
    if (trial.total &&
        *trial.total < leastTotal - (extraWork < 1 ? 0 : leastTotal / 4)) {
      leastTotal = *trial.total;
      best = {0, extraWork};
    }
  }
  return best;
}

void TilePass::runOnOperation() {
  Operation *root = getOperation();
  FailureOr<PlannerOptions> options = checkPlannerOptions(
      &getContext(), {std::nullopt, alignment, arena, effort}, budget, *count);
  onHost.clear();
  if (failed(options) ||
      failed(readKinds(&getContext(), "host", *host,
                       {"arguments", "constants", "results"}, onHost)))
    return signalPassFailure();

  TileGoal goal{options->budget.value_or(0)};
  if (auto module = dyn_cast<ModuleOp>(root))
    if (auto capacity = getPools(module, *options).front().capacity)
      goal = chooseGoal(module, *options, *capacity);
  if (goal.bytes == unlimited)
    return markAllAnalysesPreserved();
  for (const TiledLoop &loop : tileFunctions(root, goal).loops)
    remark::passed(loop.location,
                   remark::RemarkOpts::name("Tiled").category("stow"))
        << remark::metric("ops", loop.numOps)
        << remark::metric("slice", loop.sliceSize);
}
