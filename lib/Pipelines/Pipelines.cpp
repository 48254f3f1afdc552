//===- Pipelines.cpp - The whole job in one call --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Pipelines/Pipelines.h"

#include "Conversion/FilledBuffers.h"
#include "Conversion/IsolateAccumulators.h"
#include "Conversion/QuantizedSignatures.h"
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
                                             std::string &mistake) {
  InsertSwapsOptions swaps;
  swaps.budget = options.budget;
  swaps.hostBudget = options.hostBudget;
  swaps.alignment = options.alignment;
  swaps.arena = options.arena;
  swaps.effort = options.effort;
  swaps.count.assign(options.count.begin(), options.count.end());
  swaps.host.assign(options.host.begin(), options.host.end());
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
  if (std::string mistake; !createSwapStage(*this, mistake))
    return mistake;
  if (!host.empty() && llvm::is_contained(skip, "insert-swaps"))
    return "'host' needs the stage insert-swaps";
  for (const std::string &stage : skip)
    if (!llvm::is_contained(optionalStages, stage))
      return "cannot skip '" + stage + "'; the optional stages are " +
             llvm::join(ArrayRef(optionalStages), ", ");
  return findBadDestination(report);
}

LogicalResult stow::buildStowPlanPipeline(OpPassManager &pm,
                                          const PipelineOptions &options) {
  if (options.findMistake())
    return failure();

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

  pm.addPass(createBufferize());
  if (std::string mistake; !llvm::is_contained(options.skip, "insert-swaps")) {
    measureBefore("insert-swaps", pm, options);
    pm.addPass(createSwapStage(options, mistake));
  }
  pm.addPass(createPlanMemory(plan));
  if (!llvm::is_contained(options.skip, "verify-plan"))
    pm.addPass(createVerifyPlan());
  if (options.lower == Lowering::Gpu)
    pm.addPass(createLowerGpu());
  else if (options.lower != Lowering::None)
    pm.addPass(
        createLower({options.lower == Lowering::Async ? SwapLowering::Async
                                                      : SwapLowering::Serial}));
  return success();
}

LogicalResult stow::buildStowPipeline(OpPassManager &pm,
                                      const PipelineOptions &options) {
  if (options.findMistake())
    return failure();

  auto runs = [&](StringRef stage) {
    return !llvm::is_contained(options.skip, stage);
  };
  pm.addPass(createAdoptFilledBuffers());
  pm.addPass(createLowerTosa());
  pm.addPass(createLowerElementwise());
  if (runs("raise") || runs("canonicalize"))
    measureBefore("canonicalize", pm, options);
  if (runs("raise"))
    pm.addPass(createRaiseShuffles());
  if (runs("canonicalize"))
    pm.addPass(createCanonicalizeShuffles());
  pm.addPass(createStoreQuantizedSignatures());
  if (runs("partition") || runs("fuse"))
    measureBefore("fuse", pm, options);
  if (runs("partition"))
    pm.addPass(createPartitionPass());
  if (runs("fuse"))
    pm.addPass(createFusePass());
  pm.addPass(createLowerTensors());
  // Tiling groups neighbours, and tries a budget on the order that it leaves.
  if (runs("schedule")) {
    measureBefore("schedule", pm, options);
    pm.addPass(createSchedule());
  }
  if (runs("tile")) {
    measureBefore("tile", pm, options);
    pm.addPass(createTile({options.budget, options.alignment, options.arena,
                           options.effort, llvm::to_vector(options.count),
                           llvm::to_vector(options.host)}));
  }
  if (failed(buildStowPlanPipeline(pm, options)))
    return failure();
  if (runs("isolate") && options.lower != Lowering::None &&
      options.lower != Lowering::Gpu)
    pm.addPass(createIsolateAccumulators());
  return success();
}
