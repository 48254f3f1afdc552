//===- PlanReport.h - Tells the user about a plan ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REPORT_PLANREPORT_H
#define STOW_REPORT_PLANREPORT_H

#include "Report/PlanFacts.h"
#include "Report/StageLog.h"

namespace stow {

/// Prints each function's arenas, totals, unplanned buffers, stages and swaps.
void printPlanSummary(const ModulePlan &plan, const StageLog &log,
                      llvm::raw_ostream &os);

/// Emits the same facts as remarks, in the category "stow".
void emitPlanRemarks(const ModulePlan &plan);

/// Adds to the error about a function and a pool.
using BudgetExplainer = llvm::function_ref<void(
    mlir::InFlightDiagnostic &, const FunctionPlan &, unsigned pool)>;

/// Emits an error, with the summary's facts as notes, where a function takes
/// more than a pool's capacity.
mlir::LogicalResult checkCapacities(const ModulePlan &plan,
                                    BudgetExplainer explain = nullptr,
                                    const StageLog *log = nullptr);

/// Emits an error for the first unplanned buffer that the user did not ask for.
/// `demand` names the option that forbids it.
mlir::LogicalResult checkAllPlanned(const ModulePlan &plan,
                                    llvm::StringRef demand);

} // namespace stow

#endif // STOW_REPORT_PLANREPORT_H
