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

// The summary's wording, which errors share.
inline constexpr size_t maxBuffersShown = 8;
std::string formatSeconds(double seconds);
std::string formatNotCounted(view::NotCounted bytes);
llvm::SmallVector<std::string> formatStages(llvm::ArrayRef<view::Stage> stages);
llvm::SmallVector<std::string> formatSwaps(const SwapFacts &swaps);

/// Emits an error for the first unplanned buffer that the user did not ask for.
/// `demand` names the option that forbids it.
mlir::LogicalResult checkAllPlanned(const ModulePlan &plan,
                                    llvm::StringRef demand);

} // namespace stow

#endif // STOW_REPORT_PLANREPORT_H
