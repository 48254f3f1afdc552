//===- AliasFacts.h - What reports say of aliased results -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REPORT_ALIASFACTS_H
#define STOW_REPORT_ALIASFACTS_H

#include "PlanView/Plan.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace stow {

/// One for each argument with `stow.alias`.
std::vector<view::Alias> describeAliases(mlir::FunctionOpInterface function);

/// Pairs donated arguments with results of their type that take a new buffer.
std::vector<view::Alias> suggestAliases(mlir::FunctionOpInterface function);

/// The lines of the summary.
llvm::SmallVector<std::string>
formatAliases(mlir::FunctionOpInterface function);

} // namespace stow

#endif // STOW_REPORT_ALIASFACTS_H
