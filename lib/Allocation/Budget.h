//===- Budget.h - What counts against a capacity ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ALLOCATION_BUDGET_H
#define STOW_ALLOCATION_BUDGET_H

#include "Allocation/MemoryPlan.h"

namespace stow {

/// The bytes that count against the pool's capacity.
uint64_t getBudgetedBytes(const ModulePlan &plan, const FunctionPlan &function,
                          unsigned pool);

/// With `arena=global`, results are arguments, and still count. A size without
/// a bound is the largest there is.
llvm::SmallVector<std::pair<mlir::BlockArgument, int64_t>>
getOutParameters(const ModulePlan &plan, const FunctionPlan &function,
                 unsigned pool);

/// The most that a public function with a bound takes from the pool.
int64_t getNeed(const ModulePlan &plan, unsigned pool);

/// The most that it takes from any pool whose capacity is the budget.
int64_t getNeededBudget(const ModulePlan &plan);

/// Whether a public function has no bound in a pool that has a capacity.
bool hasUnboundedPool(const ModulePlan &plan);

/// The predicted time of one run of each public function.
double predictSeconds(const ModulePlan &plan);

/// A module with the plan that `stow-plan-memory` will give it.
struct PlannedModule {
  mlir::ModuleOp module;
  /// With `arena=global`, it is of a copy that has out-parameters.
  ModulePlan plan;
  /// The copies that have to live as long as the plan.
  llvm::SmallVector<mlir::OwningOpRef<mlir::ModuleOp>, 2> copies;
};

/// Leaves `module` as it is.
mlir::FailureOr<PlannedModule> previewPlan(mlir::ModuleOp module,
                                           const PlannerOptions &options);

} // namespace stow

#endif // STOW_ALLOCATION_BUDGET_H
