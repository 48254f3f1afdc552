//===- Pipelines.cpp - The whole job in one call --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Pipelines/Pipelines.h"

#include "Report/Reports.h"
#include "Transforms/BudgetPass.h"
#include "Transforms/InsertSwaps.h"
#include "stow/Transforms/FitPasses.h"
#include "stow/Transforms/GpuPasses.h"
#include "stow/Transforms/MemoryPasses.h"
#include "stow/Transforms/ShufflePasses.h"
#include "stow/Transforms/SignaturePasses.h"

using namespace mlir;
using namespace stow;

static constexpr StringLiteral optionalStages[] = {
    "raise",    "canonicalize", "partition",    "fuse",        "tile",
    "schedule", "recompute",    "insert-swaps", "verify-plan", "isolate"};

std::optional<std::string> PipelineOptions::findMistake() const {
  if (std::optional<std::string> mistake = findSwapMistake(swaps))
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

static void declareArguments(OpPassManager &pm,
                             const PipelineOptions &options) {
  if (!options.shape.empty() || !options.bound.empty() ||
      !options.alias.empty())
    pm.addPass(createDeclareArguments({llvm::to_vector(options.shape),
                                       llvm::to_vector(options.bound),
                                       llvm::to_vector(options.alias)}));
}

/// From `stow-fit` on. `skipped` adds to the stages that the user skips.
static void addPlanStages(OpPassManager &pm, const PipelineOptions &options,
                          ArrayRef<std::string> skipped = {}) {
  auto fit = withPlannerOptions<FitOptions>(options);
  fit.host.assign(options.host.begin(), options.host.end());
  fit.report.assign(options.report.begin(), options.report.end());
  fit.skip.assign(skipped.begin(), skipped.end());
  for (StringRef stage :
       {"partition", "fuse", "schedule", "recompute", "tile", "insert-swaps"})
    if (!runs(stage, options))
      fit.skip.push_back(stage.str());
  fit.swaps = options.swaps;
  fit.gpu = options.lower == Lowering::Gpu;
  pm.addPass(createFit(fit));

  auto plan = withPlannerOptions<PlanMemoryOptions>(options);
  plan.report = fit.report;
  plan.strict = options.strict;
  plan.poison = options.poison;
  pm.addPass(createPlanMemory(plan));
  if (runs("verify-plan", options))
    pm.addPass(createVerifyPlan(
        {plan.budget, plan.hostBudget, plan.count, plan.alignment}));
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
  declareArguments(pm, options);
  if (!options.shape.empty() || !options.bound.empty())
    pm.addPass(createRefineShapes());
  pm.addPass(createBoundaryPass({llvm::to_vector(options.host)}));
  addPlanStages(pm, options,
                {"partition", "fuse", "lower-tensors", "schedule", "tile"});
  return success();
}

LogicalResult stow::buildStowPipeline(OpPassManager &pm,
                                      const PipelineOptions &options) {
  if (options.findMistake())
    return failure();

  declareArguments(pm, options);
  pm.addPass(createAdoptFilledBuffers());
  pm.addPass(createLowerTosa());
  pm.addPass(createLowerElementwise());
  if (!options.shape.empty() || !options.bound.empty())
    pm.addPass(createRefineShapes());
  if (!options.host.empty())
    pm.addPass(createSplitChecks());
  pm.addPass(createBoundaryPass({llvm::to_vector(options.host)}));
  if (reportsStages(options.report) &&
      (runs("raise", options) || runs("canonicalize", options))) {
    auto measure = withPlannerOptions<MeasureStageOptions>(options);
    measure.stage = "canonicalize";
    pm.addPass(createMeasureStage(measure));
  }
  if (runs("raise", options))
    pm.addPass(createRaiseShuffles());
  if (runs("canonicalize", options))
    pm.addPass(createCanonicalizeShuffles());
  pm.addPass(createStoreQuantizedSignatures());

  addPlanStages(pm, options);
  if (runs("isolate", options) && options.lower != Lowering::None &&
      options.lower != Lowering::Gpu)
    pm.addPass(createIsolateAccumulators());
  return success();
}
