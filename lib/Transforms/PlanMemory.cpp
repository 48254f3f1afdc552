//===- PlanMemory.cpp - Places buffers in arenas --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/ApplyPlan.h"
#include "Allocation/HiddenAllocations.h"
#include "Allocation/IndexWidth.h"
#include "Allocation/OutParameters.h"
#include "Allocation/OverlapChecks.h"
#include "Dialect/ValueKinds.h"
#include "Report/PlanReport.h"
#include "Report/Refusal.h"
#include "Report/Reports.h"
#include "Transforms/BudgetPass.h"
#include "Verify/UndefinedReads.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/MemoryOps.h"
#include "stow/Planning/Offsets/Json.h"
#include "stow/Transforms/MemoryPasses.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace stow {
#define GEN_PASS_DEF_PLANMEMORY
#include "stow/Transforms/MemoryPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
struct PlanMemoryPass : BudgetPass<stow::impl::PlanMemoryBase<PlanMemoryPass>> {
  using BudgetPass::BudgetPass;

  void runOnOperation() override;

private:
  LogicalResult run();
  LogicalResult dump(StringRef name, const offsets::Problem &problem);
  LogicalResult planAndApply(ModuleOp module, const PlannerOptions &options);
};
} // namespace

LogicalResult PlanMemoryPass::dump(StringRef name,
                                   const offsets::Problem &problem) {
  // A symbol may hold any character, and must not lead out of the folder.
  std::string file = (name + ".json").str();
  std::replace_if(
      file.begin(), file.end(),
      [](char c) { return !llvm::isAlnum(c) && c != '.'; }, '_');
  SmallString<128> path(dumpProblems);
  llvm::sys::path::append(path, file);
  llvm::Error error =
      llvm::errorCodeToError(llvm::sys::fs::create_directories(dumpProblems));
  if (!error)
    error = llvm::writeToOutput(path, [&](raw_ostream &os) {
      offsets::writeJson(problem, os);
      return llvm::Error::success();
    });
  if (error)
    return emitError(UnknownLoc::get(&getContext()))
           << "cannot write " << path << ": " << toString(std::move(error));
  return success();
}

LogicalResult PlanMemoryPass::planAndApply(ModuleOp module,
                                           const PlannerOptions &options) {
  bool dumped = true;
  auto onProblem = [&](FunctionOpInterface function, const Pool &pool,
                       const offsets::Problem &problem) {
    dumped =
        dumped &&
        succeeded(dump((function.getName() + "." + pool.name.getValue()).str(),
                       problem));
  };
  OverlapChecks overlaps;
  auto onFunction = [&](FunctionAnalysis &analysis, const FunctionPlan &) {
    overlaps.add(analysis);
  };
  PlanObserver observer{onFunction};
  if (!dumpProblems.empty())
    observer.onProblem = onProblem;

  FailureOr<ModulePlan> plan = planModule(module, options, observer);
  if (failed(plan) || !dumped || failed(overlaps.verify()))
    return failure();
  // The next pipeline on this module starts a log of its own.
  StageLog log =
      std::exchange(getAnalysis<StageLog>(), StageLog(getOperation()));
  emitPlanRemarks(*plan);
  if (std::optional<Refusal> refusal = findRefusal(*plan))
    return refuse(*refusal, report, log);
  if (failed(writeReports(*plan, report, log)))
    return failure();
  if ((strict || arena == ArenaSource::Global) &&
      failed(checkAllPlanned(*plan, strict ? "'strict'" : "arena=global")))
    return failure();
  if (failed(checkFramesFitIndex(*plan)) ||
      failed(writeHeaders(*plan, arena, report)))
    return failure();
  overlaps.insert();
  insertIndexWidthChecks(*plan, reportsHeader(report));
  applyPlan(*plan, arena, poison);
  return success();
}

static LogicalResult checkAliasesAreTied(ModuleOp module) {
  WalkResult result =
      module.walk([](FunctionOpInterface function) -> WalkResult {
        for (auto [argument, result] : getAliases(function))
          for (Operation *exit : getExits(function))
            if (exit->getOperand(result) != function.getArgument(argument))
              return emitError(exit->getLoc(), "result ")
                     << result << " is to be argument " << argument
                     << ", but is another value; run stow-bufferize first";
        return success();
      });
  return failure(result.wasInterrupted());
}

LogicalResult PlanMemoryPass::run() {
  ModuleOp module = getOperation();
  if (failed(checkReportDestinations(report, module)))
    return failure();
  FailureOr<PlannerOptions> options = getPlannerOptions(&getContext());
  if (failed(options) || failed(checkAliasesAreTied(module)))
    return failure();
  if (Operation *op = findUnplannableOp(module, arena))
    return emitError(op->getLoc(),
                     isa<SlotOp>(op)
                         ? "the module is planned already"
                         : "with a target of its own, or with arena=global, "
                           "a nested module needs the pass nested on it");
  if (arena != ArenaSource::Global && !hasHiddenAllocations(module))
    return planAndApply(module, *options);

  // The IR changes before the plan is known, so this works on a copy.
  OwningOpRef<ModuleOp> copy = cloneDetached(module);
  exposeAllocations(*copy);
  if ((arena == ArenaSource::Global &&
       failed(convertResultsToOutParameters(*copy))) ||
      failed(planAndApply(*copy, *options)))
    return failure();
  takeContents(module, *copy);
  return success();
}

void PlanMemoryPass::runOnOperation() {
  // Offsets lose no data unseen, but swaps can. Unless they have, whatever the
  // planned program reads without data is its own affair.
  bool losesData = swapsLoseData(getOperation());
  if (failed(run()))
    return signalPassFailure();
  if (!losesData)
    markUndefinedReads(getOperation());
}
