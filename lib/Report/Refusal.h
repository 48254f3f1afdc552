//===- Refusal.h - Why a program does not fit -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REPORT_REFUSAL_H
#define STOW_REPORT_REFUSAL_H

#include "Report/StageLog.h"

namespace stow {

/// A capacity that no plan meets. The error, the reports and the C API all tell
/// of it from this value.
struct Refusal {
  /// The smallest plan, and the function and pool that are too large in it.
  const ModulePlan *plan = nullptr;
  const FunctionPlan *function = nullptr;
  unsigned pool = 0;
  int64_t capacity = 0;
  /// None if a size has no bound.
  std::optional<uint64_t> leastBudget;
  /// Why no plan is smaller, if more is known than what is alive at the peak.
  std::string cause;
  llvm::SmallVector<std::pair<mlir::Location, std::string>, 0> notes;
  /// Set if the smallest plan evicts buffers.
  std::optional<view::Alternative> withoutSwaps;

  llvm::StringRef getFunctionName() const {
    return mlir::FunctionOpInterface(function->function).getName();
  }
  view::Refusal describe() const;
};

/// Nothing if the plan keeps all capacities of its pools.
std::optional<Refusal> findRefusal(const ModulePlan &plan);

/// Writes the `reports`, and emits the error. Always fails.
mlir::LogicalResult refuse(const Refusal &refusal,
                           llvm::ArrayRef<std::string> reports,
                           const StageLog &log);

/// The refusal that `error` tells of, as `view::printJson` writes it with the
/// smallest plan. Empty for any other diagnostic.
llvm::StringRef getRefusalJson(mlir::Diagnostic &error);

} // namespace stow

#endif // STOW_REPORT_REFUSAL_H
