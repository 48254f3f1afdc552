//===- FirstThatFits.cpp - Fall back on other stages ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Pipelines/FirstThatFits.h"

#include "Report/StageLog.h"
#include "Transforms/DiagnosticCapture.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace stow;

namespace {
/// A nested pipeline drops all analyses when it ends, so its last pass hands
/// the log over.
struct HandOverLogPass : PassWrapper<HandOverLogPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HandOverLogPass)

  explicit HandOverLogPass(StageLog &kept) : kept(kept) {}

  void runOnOperation() override {
    markAllAnalysesPreserved();
    kept = getAnalysis<StageLog>();
  }

  StageLog &kept;
};

struct FirstThatFitsPass
    : PassWrapper<FirstThatFitsPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FirstThatFitsPass)

  explicit FirstThatFitsPass(std::vector<Route> routes)
      : routes(std::move(routes)) {}

  StringRef getName() const override { return "FirstThatFits"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    for (const Route &route : routes)
      route.quiet.getDependentDialects(registry);
  }

  void runOnOperation() override;

private:
  /// Keeps the error of a budget that is refused, and lets all others be shown.
  LogicalResult run(OpPassManager stages, std::optional<Diagnostic> &refusal);

  std::vector<Route> routes;
};
} // namespace

/// Only the refusal of a budget carries a number: the least budget that works.
static bool isRefusal(Diagnostic &error) {
  return !error.getMetadata().empty() &&
         error.getMetadata().front().getKind() ==
             DiagnosticArgument::DiagnosticArgumentKind::Integer;
}

static int64_t getLeastBudget(Diagnostic &refusal) {
  return refusal.getMetadata().front().getAsInteger();
}

LogicalResult FirstThatFitsPass::run(OpPassManager stages,
                                     std::optional<Diagnostic> &refusal) {
  DiagnosticCapture capture(&getContext(), isRefusal);
  StageLog log;
  stages.addPass(std::make_unique<HandOverLogPass>(log));
  if (succeeded(runPipeline(stages, getOperation()))) {
    getAnalysis<StageLog>() = log;
    return success();
  }
  for (Diagnostic &error : capture.take())
    refusal = std::move(error);
  return failure();
}

void FirstThatFitsPass::runOnOperation() {
  ModuleOp module = getOperation();
  OwningOpRef<ModuleOp> original = module.clone();
  StageLog log = getAnalysis<StageLog>();
  auto startOver = [&] {
    OwningOpRef<ModuleOp> copy = original->clone();

    module.getBodyRegion().takeBody(copy->getBodyRegion());
    getAnalysis<StageLog>() = log;
  };

  std::optional<Diagnostic> best;
  Route *bestRoute = nullptr;
  for (Route &route : routes) {
    if (best)
      startOver();
    std::optional<Diagnostic> refusal;
    if (succeeded(run(route.quiet, refusal)))
      return;
    if (!refusal)
      break;
    if (!best || getLeastBudget(*refusal) < getLeastBudget(*best)) {
      best = std::move(refusal);
      bestRoute = &route;
    }
  }

  signalPassFailure();
  if (!best)
    return;
  if (!bestRoute->reporting.empty()) {
    startOver();
    (void)run(bestRoute->reporting, best);
  }
  // Without its number, no sibling module's capture takes it for its own.
  best->getMetadata().clear();
  getContext().getDiagEngine().emit(std::move(*best));
}

std::unique_ptr<Pass> stow::createFirstThatFits(std::vector<Route> routes) {
  return std::make_unique<FirstThatFitsPass>(std::move(routes));
}
