//===- VerifyPlan.cpp - The stow-verify-plan pass -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Target/Options.h"
#include "Verify/Verify.h"
#include "stow/Transforms/MemoryPasses.h"

namespace stow {
#define GEN_PASS_DEF_VERIFYPLAN
#include "stow/Transforms/MemoryPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
struct VerifyPlanPass : stow::impl::VerifyPlanBase<VerifyPlanPass> {
  using Base::Base;

  void runOnOperation() override;
};
} // namespace

void VerifyPlanPass::runOnOperation() {
  markAllAnalysesPreserved();
  FailureOr<PlannerOptions> options = parsePlannerOptions(
      &getContext(), {{}, {}, alignment}, budget, hostBudget, *count);
  if (failed(options))
    return signalPassFailure();
  auto counts = [&](Counted kind) {
    return llvm::is_contained(options->counted, kind);
  };
  PlanLimits limits{options->budget,
                    options->hostBudget,
                    options->alignment,
                    counts(Counted::Arguments),
                    counts(Counted::Constants),
                    counts(Counted::Stack)};
  if (failed(verifyPlan(getOperation(), limits)))
    signalPassFailure();
}
