//===- PlanReport.h - Tells the user about a plan ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REPORT_PLANREPORT_H
#define STOW_REPORT_PLANREPORT_H

#include "Analysis/MemoryPlan.h"

namespace stow {

/// Prints each function's arenas, totals and unplanned buffers.
void printPlanSummary(const ModulePlan &plan, llvm::raw_ostream &os);

/// Emits the same facts as remarks, in the category "stow".
void emitPlanRemarks(const ModulePlan &plan);

/// Emits an error, with what is alive at the peak, where a function takes more
/// than a pool's capacity. `explain` may add to it.
mlir::LogicalResult
checkCapacities(const ModulePlan &plan,
                llvm::function_ref<void(mlir::InFlightDiagnostic &,
                                        const FunctionPlan &, unsigned pool)>
                    explain = nullptr);

/// The bytes that count against the pool's capacity.
uint64_t getBudgetedBytes(const ModulePlan &plan, const FunctionPlan &function,
                          unsigned pool);

/// Emits an error for the first unplanned buffer that the user did not ask for.
/// `demand` names the option that forbids it.
mlir::LogicalResult checkAllPlanned(const ModulePlan &plan,
                                    llvm::StringRef demand);

} // namespace stow

#endif // STOW_REPORT_PLANREPORT_H
