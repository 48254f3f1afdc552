//===- MeasureStage.cpp - The stow-measure-stage pass ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fit/Fit.h"
#include "Transforms/BudgetPass.h"
#include "stow/Transforms/FitPasses.h"
#include "stow/Transforms/ShufflePasses.h"

namespace stow {
#define GEN_PASS_DEF_MEASURESTAGE
#include "stow/Transforms/FitPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
struct MeasureStagePass
    : BudgetPass<stow::impl::MeasureStageBase<MeasureStagePass>> {
  using BudgetPass::BudgetPass;

  void getDependentDialects(DialectRegistry &registry) const override {
    createLowerTensors()->getDependentDialects(registry);
    createBufferize()->getDependentDialects(registry);
  }

  void runOnOperation() override {
    markAllAnalysesPreserved();
    FailureOr<PlannerOptions> options = getPlannerOptions(&getContext());
    if (failed(options))
      return signalPassFailure();
    measureStage(stage, getOperation(), *options, getAnalysis<StageLog>());
  }
};
} // namespace
