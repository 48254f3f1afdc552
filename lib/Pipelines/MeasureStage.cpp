//===- MeasureStage.cpp - Notes the bytes before a stage ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Pipelines/MeasureStage.h"

#include "Conversion/QuantizedSignatures.h"
#include "Report/Reports.h"
#include "Transforms/DiagnosticCapture.h"
#include "Transforms/Memory/IndexWidth.h"
#include "Transforms/Memory/OutParameters.h"
#include "stow/Transforms/MemoryPasses.h"
#include "stow/Transforms/PartitionPasses.h"
#include "stow/Transforms/ShufflePasses.h"

using namespace mlir;
using namespace stow;

/// The stages on the way to a plan that cannot be skipped.
static void addNeededStages(OpPassManager &pm) {
  pm.addPass(createStoreQuantizedSignatures());
  pm.addPass(createLowerTensors());
  pm.addPass(createBufferize());
}

namespace {
struct MeasureStagePass
    : PassWrapper<MeasureStagePass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MeasureStagePass)

  MeasureStagePass(StringRef stage, PlannerOptions options,
                   ArrayRef<std::string> count)
      : stage(stage), options(std::move(options)), count(count) {}

  StringRef getName() const override { return "MeasureStage"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager pm;
    addNeededStages(pm);
    pm.getDependentDialects(registry);
  }

  void runOnOperation() override;

private:
  FailureOr<ModulePlan> plan(ModuleOp copy);

  std::string stage;
  PlannerOptions options;
  std::vector<std::string> count;
};
} // namespace

FailureOr<ModulePlan> MeasureStagePass::plan(ModuleOp copy) {
  // The real stages report whatever goes wrong.
  DiagnosticCapture silence(&getContext());
  PassManager pm(&getContext());
  pm.enableVerifier(false);
  addNeededStages(pm);
  FailureOr<PlannerOptions> checked =
      checkPlannerOptions(&getContext(), options, /*budget=*/"", count);
  if (failed(checked) || failed(pm.run(copy)) ||
      (options.arena == ArenaSource::Global &&
       failed(convertResultsToOutParameters(copy))))
    return failure();
  return planModule(copy, *checked);
}

void MeasureStagePass::runOnOperation() {
  markAllAnalysesPreserved();
  auto &log = getAnalysis<StageLog>();
  OperationFingerPrint fingerPrint(getOperation());
  if (std::exchange(log.fingerPrint, fingerPrint) == fingerPrint)
    return log.repeat(stage);
  IRMapping clones;
  OwningOpRef<ModuleOp> copy = cloneDetached(getOperation(), clones);
  FailureOr<ModulePlan> planned = plan(*copy);
  log.add(stage, succeeded(planned) ? &*planned : nullptr);
}

void stow::measureBefore(StringRef stage, OpPassManager &pm,
                         const PipelineOptions &options) {
  if (!reportsStages(options.report))
    return;
  PlannerOptions planner{parseByteCount(options.budget), options.alignment,
                         options.arena, options.effort,
                         parseByteCount(options.hostBudget)};

  pm.addPass(std::make_unique<MeasureStagePass>(
      stage, std::move(planner), llvm::to_vector(options.count)));
}
