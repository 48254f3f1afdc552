//===- OutParameters.h - Turns results into arguments -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ALLOCATION_OUTPARAMETERS_H
#define STOW_ALLOCATION_OUTPARAMETERS_H

#include "mlir/IR/BuiltinOps.h"

namespace stow {

/// Turns the memref results of public functions into trailing arguments, marked
/// `bufferize.result`. Callers allocate them. On failure the module is left
/// half converted.
mlir::LogicalResult convertResultsToOutParameters(mlir::ModuleOp module);

} // namespace stow

#endif // STOW_ALLOCATION_OUTPARAMETERS_H
