//===- PlanMemory.cpp - Places buffers in arenas --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/PlanReport.h"
#include "Report/Reports.h"
#include "Transforms/Memory/ApplyPlan.h"
#include "Transforms/Memory/HiddenAllocations.h"
#include "Transforms/Memory/IndexWidth.h"
#include "Transforms/Memory/OutParameters.h"
#include "Transforms/Swap/OverlapChecks.h"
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
struct PlanMemoryPass : stow::impl::PlanMemoryBase<PlanMemoryPass> {
  using Base::Base;

  void runOnOperation() override;

private:
  void planOrFail();
  FailureOr<PlannerOptions> getPlannerOptions();
  LogicalResult dump(StringRef name, const offsets::Problem &problem);
  LogicalResult planAndApply(ModuleOp module, PlannerOptions options);
};
} // namespace

FailureOr<PlannerOptions> PlanMemoryPass::getPlannerOptions() {
  PlannerOptions options{std::nullopt, alignment, arena, effort};

  if (failed(checkReportDestinations(report, getOperation())))
    return failure();
  return checkPlannerOptions(&getContext(), options, budget, *count,
                             hostBudget);
}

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
                                           PlannerOptions options) {
  bool dumped = true;
  auto onProblem = [&](FunctionOpInterface function, const Pool &pool,
                       const offsets::Problem &problem) {
    dumped =
        dumped &&
        succeeded(dump((function.getName() + "." + pool.name.getValue()).str(),
                       problem));
  };
  if (!dumpProblems.empty())
    options.onProblem = onProblem;
  OverlapChecks overlaps;
  auto onFunction = [&](FunctionAnalysis &analysis, const FunctionPlan &) {
    overlaps.add(analysis);
  };
  options.onFunction = onFunction;

  FailureOr<ModulePlan> plan = planModule(module, options);
  if (failed(plan) || !dumped || failed(overlaps.verify()))
    return failure();
  // The next pipeline on this module starts a log of its own.
  StageLog log =
      std::exchange(getAnalysis<StageLog>(), StageLog(getOperation()));
  if (failed(writeReports(*plan, report, log)))
    return failure();
  emitPlanRemarks(*plan);
  if (failed(checkCapacities(*plan, /*explain=*/nullptr, &log)))
    return failure();
  if ((strict || arena == ArenaSource::Global) &&
      failed(checkAllPlanned(*plan, strict ? "'strict'" : "arena=global")))
    return failure();
  if (failed(checkFramesFitIndex(*plan)) || failed(writeHeaders(*plan, report)))
    return failure();
  overlaps.insert();
  insertIndexWidthChecks(*plan, reportsHeader(report));
  applyPlan(*plan, arena, poison);
  return success();
}

void PlanMemoryPass::runOnOperation() {
  // Offsets lose no data unseen, but swaps can. Unless they have, whatever the
  // planned program reads without data is its own affair.
  bool losesData = swapsLoseData(getOperation());
  planOrFail();
  if (!losesData && !getPassState().irAndPassFailed.getInt())
    markUndefinedReads(getOperation());
}

void PlanMemoryPass::planOrFail() {
  ModuleOp module = getOperation();
  FailureOr<PlannerOptions> options = getPlannerOptions();
  if (failed(options))
    return signalPassFailure();
  WalkResult checked = module.walk([&](Operation *op) -> WalkResult {
    if (isa<SlotOp>(op))
      return emitError(op->getLoc(), "the module is planned already");
    if (isa<ModuleOp>(op) && op != module &&
        (op->hasAttr(annotation::target) || arena == ArenaSource::Global))
      return emitError(op->getLoc(),
                       "with a target of its own, or with arena=global, "
                       "a nested module needs the pass nested on it");
    return success();
  });
  if (checked.wasInterrupted())
    return signalPassFailure();

  if (arena != ArenaSource::Global && !hasHiddenAllocations(module)) {
    if (failed(planAndApply(module, *options)))
      signalPassFailure();
    return;
  }
  // The IR changes before the plan is known, so this works on a copy.
  IRMapping clones;
  OwningOpRef<ModuleOp> copy = cloneDetached(module, clones);
  exposeAllocations(*copy);
  if ((arena == ArenaSource::Global &&
       failed(convertResultsToOutParameters(*copy))) ||
      failed(planAndApply(*copy, *options)))
    return signalPassFailure();
  module.getBodyRegion().takeBody(copy->getBodyRegion());
}
