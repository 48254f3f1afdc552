//===- Fit.cpp - The stow-fit pass ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fit/Fit.h"
#include "Report/Reports.h"
#include "Transforms/BudgetPass.h"
#include "Transforms/InsertSwaps.h"
#include "mlir/Pass/PassManager.h"
#include "stow/Transforms/FitPasses.h"
#include "stow/Transforms/GpuPasses.h"
#include "stow/Transforms/PartitionPasses.h"
#include "stow/Transforms/ShufflePasses.h"
#include "stow/Transforms/TilePasses.h"

namespace stow {
#define GEN_PASS_DEF_FIT
#include "stow/Transforms/FitPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

static constexpr StringLiteral stages[] = {
    "partition", "fuse", "lower-tensors", "schedule",
    "recompute", "tile", "insert-swaps"};

namespace {
struct FitPass : stow::impl::FitBase<FitPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    getFusion().getDependentDialects(registry);
    createLowerTensors()->getDependentDialects(registry);
    createTile()->getDependentDialects(registry);
    if (gpu)
      createPrepareGpu()->getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (failed(run()))
      signalPassFailure();
  }

  template <typename PassOptions, typename Source>
  friend PassOptions stow::withPlannerOptions(const Source &);

private:
  bool runs(StringRef stage) const { return !llvm::is_contained(skip, stage); }
  OpPassManager getFusion() const;
  LogicalResult run();
};
} // namespace

OpPassManager FitPass::getFusion() const {
  OpPassManager passes(ModuleOp::getOperationName());
  if (runs("partition"))
    passes.addPass(createPartitionPass());
  if (runs("fuse"))
    passes.addPass(createFusePass());
  return passes;
}

LogicalResult FitPass::run() {
  for (StringRef stage : skip)
    if (!llvm::is_contained(stages, stage))
      return emitError(UnknownLoc::get(&getContext()))
             << "cannot skip '" << stage << "'; the stages of stow-fit are "
             << llvm::join(ArrayRef(stages), ", ");
  if (!host.empty() && !runs("insert-swaps"))
    return emitError(UnknownLoc::get(&getContext()),
                     "'host' needs the stage insert-swaps");
  auto shared = withPlannerOptions<InsertSwapsOptions>(*this);
  shared.host.assign(host.begin(), host.end());
  shared.report.assign(report.begin(), report.end());
  FailureOr<stow::FitSettings> options =
      parseSwapOptions(&getContext(), shared, swaps);
  if (failed(options) ||
      failed(checkReportDestinations(*report, getOperation())))
    return failure();

  OpPassManager fusion = getFusion();
  if (!fusion.empty())
    options->fuse = [&] { return runPipeline(fusion, getOperation()); };
  options->lowersTensors = runs("lower-tensors");
  options->schedules = runs("schedule");
  options->recomputes = options->schedules && runs("recompute");
  options->tiles = runs("tile");
  options->bufferizes = true;
  options->preparesGpu = gpu;
  options->insertsSwaps = runs("insert-swaps");
  // A nested pipeline drops all analyses when it ends.
  StageLog log = getAnalysis<StageLog>();
  LogicalResult result = fitModule(getOperation(), *options, log);
  getAnalysis<StageLog>() = log;
  return result;
}
