//===- Pipelines.cpp - The whole job in one call --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Pipelines/Pipelines.h"

#include "Pipelines/Stages.h"
#include "stow/Transforms/MemoryPasses.h"
#include "stow/Transforms/ShufflePasses.h"

using namespace mlir;
using namespace stow;

/// The names "tile", "schedule" and "insert-swaps" are reserved.
static constexpr StringLiteral optionalStages[] = {
    "raise", "canonicalize", "partition",    "fuse",
    "tile",  "schedule",     "insert-swaps", "verify-plan"};

std::optional<std::string> stow::findBadOption(const PipelineOptions &options) {
  for (const std::string &stage : options.skip)
    if (!llvm::is_contained(optionalStages, stage))
      return "cannot skip '" + stage + "'; the optional stages are " +
             llvm::join(ArrayRef(optionalStages), ", ");
  return std::nullopt;
}

LogicalResult stow::buildStowPlanPipeline(OpPassManager &pm,
                                          const PipelineOptions &options) {
  if (findBadOption(options))
    return failure();

  PlanMemoryOptions plan;
  plan.budget = options.budget;
  plan.alignment = options.alignment;
  plan.arena = options.arena;
  plan.effort = options.effort;
  plan.report.assign(options.report.begin(), options.report.end());
  plan.strict = options.strict;
  plan.poison = options.poison;

  pm.addPass(createBufferize());
  pm.addPass(createPlanMemory(plan));
  if (!llvm::is_contained(options.skip, "verify-plan"))
    pm.addPass(createVerifyPlan());
  if (options.lower != Lowering::None)
    pm.addPass(createLower());
  return success();
}

LogicalResult stow::buildStowPipeline(OpPassManager &pm,
                                      const PipelineOptions &options) {
  if (findBadOption(options))
    return failure();

  auto runs = [&](StringRef stage) {
    return !llvm::is_contained(options.skip, stage);
  };
  pm.addPass(createLowerTosa());
  pm.addPass(createLowerElementwise());
  addShuffleStages(pm, runs);
  addPartitionStages(pm, runs);
  pm.addPass(createLowerTensors());
  addTileStages(pm, runs, options);
  return buildStowPlanPipeline(pm, options);
}
