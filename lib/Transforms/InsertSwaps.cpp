//===- InsertSwaps.cpp - The stow-insert-swaps pass -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/InsertSwaps.h"

#include "Fit/Fit.h"
#include "Report/Reports.h"
#include "Transforms/BudgetPass.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/StowDialect.h"
#include "stow/Transforms/MemoryPasses.h"

namespace stow {
#define GEN_PASS_DEF_INSERTSWAPS
#include "stow/Transforms/MemoryPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
struct InsertSwapsPass
    : BudgetPass<stow::impl::InsertSwapsBase<InsertSwapsPass>> {
  using BudgetPass::BudgetPass;

  FailureOr<FitSettings> getFitSettings(MLIRContext *context);

  void runOnOperation() override {
    FailureOr<FitSettings> options = getFitSettings(&getContext());
    if (failed(options) ||
        failed(checkReportDestinations(*report, getOperation())) ||
        failed(fitModule(getOperation(), *options, getAnalysis<StageLog>())))
      signalPassFailure();
  }
};
} // namespace

FailureOr<FitSettings> InsertSwapsPass::getFitSettings(MLIRContext *context) {
  FailureOr<PlannerOptions> planner = getPlannerOptions(context);
  auto onHost = parseHostOption(context, *host);
  std::optional<int64_t> least, most;
  if (failed(planner) || failed(onHost) ||
      failed(parseByteOption(context, "min-size", minSize, least)) ||
      failed(parseByteOption(context, "max-bytes", maxBytes, most)))
    return failure();

  FitSettings options{*planner, *onHost, {}, *report};
  options.insertsSwaps = true;
  swaps::SolverOptions &solver = options.swaps.solver;
  solver.isGreedy = strategy == SwapStrategy::Greedy;
  solver.filter = {least.value_or(0), share};
  solver.prefetch = prefetch;
  solver.isSerial = serial;
  solver.maxEvictions = maxSwaps < 0 ? INT64_MAX : maxSwaps;
  solver.maxEvictedBytes = most.value_or(INT64_MAX);
  if (effort != offsets::Effort::Default)
    solver.work = effort == offsets::Effort::High ? 10 * solver.work : 0;
  return options;
}

static std::optional<std::string> addOptions(Pass &pass, StringRef text) {
  std::string mistake;
  auto onError = [&](const Twine &cause) {
    mistake = cause.str();
    return failure();
  };
  if (succeeded(pass.initializeOptions(text, onError)))
    return std::nullopt;
  return "in 'swaps': " + mistake;
}

std::optional<std::string> stow::findSwapMistake(StringRef text) {
  return addOptions(*createInsertSwaps(), text);
}

FailureOr<FitSettings> stow::parseSwapOptions(MLIRContext *context,
                                              const InsertSwapsOptions &options,
                                              StringRef text) {
  InsertSwapsPass pass(options);
  if (std::optional<std::string> mistake = addOptions(pass, text))
    return emitError(UnknownLoc::get(context)) << *mistake;
  return pass.getFitSettings(context);
}
