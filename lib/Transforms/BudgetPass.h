//===- BudgetPass.h - Reads the options that passes share -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_BUDGETPASS_H
#define STOW_TRANSFORMS_BUDGETPASS_H

#include "Analysis/Target/Options.h"
#include "stow/Transforms/MemoryPasses.h"

namespace stow {

/// The base of a pass that has the `plannerOptions` of BudgetOptions.td.
template <typename GeneratedBase>
struct BudgetPass : GeneratedBase {
  using GeneratedBase::GeneratedBase;

  mlir::FailureOr<PlannerOptions>
  getPlannerOptions(mlir::MLIRContext *context) {
    return parsePlannerOptions(
        context, {{}, {}, this->alignment, this->arena, this->effort},
        this->budget, this->hostBudget, *this->count);
  }
};

/// Copies those options from a pass or a pipeline to the options of a pass.
template <typename PassOptions, typename Source>
PassOptions withPlannerOptions(const Source &source) {
  PassOptions options;
  options.budget = source.budget;
  options.hostBudget = source.hostBudget;
  options.alignment = source.alignment;
  options.arena = source.arena;
  options.effort = source.effort;
  options.count.assign(source.count.begin(), source.count.end());
  return options;
}

} // namespace stow

#endif // STOW_TRANSFORMS_BUDGETPASS_H
