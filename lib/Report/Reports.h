//===- Reports.h - The 'report' option --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REPORT_REPORTS_H
#define STOW_REPORT_REPORTS_H

#include "Report/StageLog.h"

namespace stow {

/// Why one of the reports could not be written, if so. It touches no file.
std::optional<std::string>
findBadDestination(llvm::ArrayRef<std::string> destinations);

/// Emits that as an error, and also one if other modules may write there too.
mlir::LogicalResult
checkReportDestinations(llvm::ArrayRef<std::string> destinations,
                        mlir::ModuleOp module);

/// Whether a report tells what each stage saved.
bool reportsStages(llvm::ArrayRef<std::string> destinations);

bool reportsHeader(llvm::ArrayRef<std::string> destinations);

/// Writes the text, JSON and HTML reports, which suit any plan that is not yet
/// applied, also one over its budget. `described` is its JSON, if known.
mlir::LogicalResult
writeReports(const ModulePlan &plan, llvm::ArrayRef<std::string> destinations,
             const StageLog &log,
             std::optional<view::Plan> described = std::nullopt);

/// Writes the C headers, which suit only a plan that is about to be applied.
mlir::LogicalResult writeHeaders(const ModulePlan &plan, ArenaSource arena,
                                 llvm::ArrayRef<std::string> destinations);

} // namespace stow

#endif // STOW_REPORT_REPORTS_H
