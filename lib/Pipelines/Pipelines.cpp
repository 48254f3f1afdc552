//===- Pipelines.cpp - The whole job in one call --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Pipelines/Pipelines.h"

#include "Conversion/FilledBuffers.h"
#include "Conversion/IsolateAccumulators.h"
#include "Conversion/QuantizedSignatures.h"
#include "Pipelines/FirstThatFits.h"
#include "Pipelines/MeasureStage.h"
#include "Report/Reports.h"
#include "stow/Transforms/GpuPasses.h"
#include "stow/Transforms/MemoryPasses.h"
#include "stow/Transforms/OrderPasses.h"
#include "stow/Transforms/PartitionPasses.h"
#include "stow/Transforms/ShufflePasses.h"
#include "stow/Transforms/TilePasses.h"

using namespace mlir;
using namespace stow;

static constexpr StringLiteral optionalStages[] = {
    "raise",    "canonicalize", "partition",   "fuse",   "tile",
    "schedule", "insert-swaps", "verify-plan", "isolate"};

/// Null if `options.swaps` is malformed; `mistake` then says why.
static std::unique_ptr<Pass> createSwapStage(const PipelineOptions &options,
                                             bool reports,
                                             std::string &mistake) {
  InsertSwapsOptions swaps;
  swaps.budget = options.budget;
  swaps.hostBudget = options.hostBudget;
  swaps.alignment = options.alignment;
  swaps.arena = options.arena;
  swaps.effort = options.effort;
  swaps.count.assign(options.count.begin(), options.count.end());
  swaps.host.assign(options.host.begin(), options.host.end());
  if (reports)
    swaps.report.assign(options.report.begin(), options.report.end());
  std::unique_ptr<Pass> pass = createInsertSwaps(swaps);
  auto onError = [&](const Twine &cause) {
    mistake = ("in 'swaps': " + cause).str();
    return failure();
  };
  if (failed(pass->initializeOptions(options.swaps, onError)))
    return nullptr;
  return pass;
}

std::optional<std::string> PipelineOptions::findMistake() const {
  if (std::string mistake; !createSwapStage(*this, /*reports=*/false, mistake))
    return mistake;
  if (!host.empty() && llvm::is_contained(skip, "insert-swaps"))
    return "'host' needs the stage insert-swaps";
  for (const std::string &stage : skip)
    if (!llvm::is_contained(optionalStages, stage))
      return "cannot skip '" + stage + "'; the optional stages are " +
             llvm::join(ArrayRef(optionalStages), ", ");
  return findBadDestination(report);
}

static bool runs(StringRef stage, const PipelineOptions &options) {
  return !llvm::is_contained(options.skip, stage);
}

static void addBufferStages(OpPassManager &pm, const PipelineOptions &options,
                            bool reports) {
  pm.addPass(createBufferize());
  if (options.lower == Lowering::Gpu)
    pm.addPass(createPrepareGpu());
  if (std::string mistake; runs("insert-swaps", options)) {
    measureBefore("insert-swaps", pm, options);
    pm.addPass(createSwapStage(options, reports, mistake));
  }
}

/// The stages that decide whether a budget can be met.
static void addFittingStages(OpPassManager &pm, const PipelineOptions &options,
                             bool fuses, bool reports) {
  if (fuses && (runs("partition", options) || runs("fuse", options)))
    measureBefore("fuse", pm, options);
  if (fuses && runs("partition", options))
    pm.addPass(createPartitionPass());
  if (fuses && runs("fuse", options))
    pm.addPass(createFusePass());
  pm.addPass(createLowerTensors());
  // Tiling groups neighbours, and tries a budget on the order that it leaves.
  if (runs("schedule", options)) {
    measureBefore("schedule", pm, options);
    pm.addPass(createSchedule());
  }
  if (runs("tile", options)) {
    measureBefore("tile", pm, options);
    pm.addPass(createTile({options.budget, options.alignment, options.arena,
                           options.effort, llvm::to_vector(options.count),
                           llvm::to_vector(options.host)}));
  }
  addBufferStages(pm, options, reports);
}

static Route getRoute(const PipelineOptions &options, bool fuses) {
  Route route{OpPassManager(ModuleOp::getOperationName()),
              OpPassManager(ModuleOp::getOperationName())};
  addFittingStages(route.quiet, options, fuses, /*reports=*/false);
  if (!options.report.empty())
    addFittingStages(route.reporting, options, fuses, /*reports=*/true);
  return route;
}

static void addPlanStages(OpPassManager &pm, const PipelineOptions &options) {
  PlanMemoryOptions plan;
  plan.budget = options.budget;
  plan.alignment = options.alignment;
  plan.arena = options.arena;
  plan.effort = options.effort;
  plan.report.assign(options.report.begin(), options.report.end());
  plan.strict = options.strict;
  plan.poison = options.poison;
  plan.count.assign(options.count.begin(), options.count.end());
  plan.hostBudget = options.hostBudget;
  pm.addPass(createPlanMemory(plan));
  if (runs("verify-plan", options))
    pm.addPass(createVerifyPlan(
        {plan.budget, plan.hostBudget, plan.alignment, plan.count}));
  if (options.lower == Lowering::Gpu)
    pm.addPass(createLowerGpu());
  else if (options.lower != Lowering::None)
    pm.addPass(
        createLower({options.lower == Lowering::Async ? SwapLowering::Async
                                                      : SwapLowering::Serial}));
}

LogicalResult stow::buildStowPlanPipeline(OpPassManager &pm,
                                          const PipelineOptions &options) {
  if (options.findMistake())
    return failure();
  addBufferStages(pm, options, /*reports=*/true);
  addPlanStages(pm, options);
  return success();
}

LogicalResult stow::buildStowPipeline(OpPassManager &pm,
                                      const PipelineOptions &options) {
  if (options.findMistake())
    return failure();

  pm.addPass(createAdoptFilledBuffers());
  pm.addPass(createLowerTosa());
  pm.addPass(createLowerElementwise());
  if (runs("raise", options) || runs("canonicalize", options))
    measureBefore("canonicalize", pm, options);
  if (runs("raise", options))
    pm.addPass(createRaiseShuffles());
  if (runs("canonicalize", options))
    pm.addPass(createCanonicalizeShuffles());
  pm.addPass(createStoreQuantizedSignatures());

  // A fused op needs all its operands at once, where swaps could have brought
  // them in turn.
  if (!options.budget.empty() && runs("fuse", options) &&
      runs("insert-swaps", options))
    pm.addPass(createFirstThatFits({getRoute(options, /*fuses=*/true),
                                    getRoute(options, /*fuses=*/false)}));
  else
    addFittingStages(pm, options, /*fuses=*/true, /*reports=*/true);

  addPlanStages(pm, options);
  if (runs("isolate", options) && options.lower != Lowering::None &&
      options.lower != Lowering::Gpu)
    pm.addPass(createIsolateAccumulators());
  return success();
}
