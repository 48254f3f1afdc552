//===- Fit.h - Makes a module fit, or refuses it ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_FIT_FIT_H
#define STOW_FIT_FIT_H

#include "Fit/FitSettings.h"
#include "Report/StageLog.h"
#include "mlir/IR/Action.h"

namespace stow {

/// The bufferization of one trial, whose module is the action's one IR unit.
struct BufferizeTrialAction : mlir::tracing::ActionImpl<BufferizeTrialAction> {
  using ActionImpl::ActionImpl;
  static constexpr llvm::StringLiteral tag = "stow-bufferize-trial";
};

/// Runs the stages that `options` ask for, and commits the quickest trial that
/// keeps all capacities. If there is none, it refuses the module.
mlir::LogicalResult fitModule(mlir::ModuleOp module, FitSettings options,
                              StageLog &log);

/// Commits only the loops of that trial, or else of the smallest. Errors are
/// left to the passes that come later.
void tileToFit(mlir::ModuleOp module, FitSettings options);

/// Notes what `module` would take if `stage` and all later ones were skipped.
void measureStage(llvm::StringRef stage, mlir::ModuleOp module,
                  const PlannerOptions &options, StageLog &log);

} // namespace stow

#endif // STOW_FIT_FIT_H
