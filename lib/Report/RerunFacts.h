//===- RerunFacts.h - What reports say of recomputation ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REPORT_RERUNFACTS_H
#define STOW_REPORT_RERUNFACTS_H

#include "PlanView/Plan.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace stow {

/// Sums up the function's own ops with `stow.recomputed`, if it has any.
std::optional<view::Reruns> describeReruns(mlir::FunctionOpInterface function);

/// The lines of the summary.
llvm::SmallVector<std::string> formatReruns(mlir::FunctionOpInterface function);

} // namespace stow

#endif // STOW_REPORT_RERUNFACTS_H
