//===- ModulePlanner.h - Plans callees before their callers -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ALLOCATION_MODULEPLANNER_H
#define STOW_ALLOCATION_MODULEPLANNER_H

#include "Allocation/MemoryPlan.h"
#include "Analysis/Buffers/FunctionAnalysis.h"

namespace stow {

struct PlanObserver {
  /// Sees each function once it is planned, callees first. It may see one
  /// again.
  llvm::function_ref<void(FunctionAnalysis &, const FunctionPlan &)> onFunction;
  /// Sees each arena's problem before it is solved.
  llvm::function_ref<void(mlir::FunctionOpInterface, const Pool &,
                          const offsets::Problem &)>
      onProblem;
};

/// The first op that keeps the module from being planned in one run: a slot, or
/// a nested module that needs a run of its own.
mlir::Operation *findUnplannableOp(mlir::ModuleOp module, ArenaSource arena);

/// Plans all functions, and changes nothing. Constraints that cannot be met are
/// diagnosed; capacities are left to the caller.
mlir::FailureOr<ModulePlan> planModule(mlir::ModuleOp module,
                                       const PlannerOptions &options,
                                       const PlanObserver &observer = {});

} // namespace stow

#endif // STOW_ALLOCATION_MODULEPLANNER_H
