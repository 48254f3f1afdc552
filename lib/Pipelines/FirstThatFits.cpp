//===- FirstThatFits.cpp - Fall back on other stages ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Pipelines/FirstThatFits.h"

#include "Report/StageLog.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Threading.h"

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
  struct Refusal {
    Route *route = nullptr;
    /// Nothing if the budget was not the cause.
    std::optional<int64_t> leastBudget;
    std::vector<Diagnostic> errors;
  };

  std::optional<Refusal> run(Route &route);

  std::vector<Route> routes;
};
} // namespace

std::optional<FirstThatFitsPass::Refusal> FirstThatFitsPass::run(Route &route) {
  Refusal refusal{&route};
  ScopedDiagnosticHandler collect(
      &getContext(), [&, thread = llvm::get_threadid()](Diagnostic &error) {
        if (llvm::get_threadid() != thread ||
            error.getSeverity() != DiagnosticSeverity::Error)
          return failure();
        for (const DiagnosticArgument &bytes : error.getMetadata())
          if (bytes.getKind() ==
              DiagnosticArgument::DiagnosticArgumentKind::Integer)
            refusal.leastBudget = bytes.getAsInteger();
        refusal.errors.push_back(std::move(error));
        return success();
      });
  StageLog log;
  OpPassManager stages = route.quiet;
  stages.addPass(std::make_unique<HandOverLogPass>(log));
  if (failed(runPipeline(stages, getOperation())))
    return refusal;
  getAnalysis<StageLog>() = log;
  return std::nullopt;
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

  std::optional<Refusal> best;
  for (Route &route : routes) {
    if (best)
      startOver();
    std::optional<Refusal> refusal = run(route);
    if (!refusal)
      return;
    if (!best ||
        (refusal->leastBudget && refusal->leastBudget < best->leastBudget))
      best = std::move(refusal);
    if (!best->leastBudget)
      break;
  }

  signalPassFailure();
  if (best->leastBudget && !best->route->reporting.empty()) {
    startOver();
    (void)runPipeline(best->route->reporting, module);
    return;
  }
  for (Diagnostic &error : best->errors)
    getContext().getDiagEngine().emit(std::move(error));
}

std::unique_ptr<Pass> stow::createFirstThatFits(std::vector<Route> routes) {
  return std::make_unique<FirstThatFitsPass>(std::move(routes));
}
