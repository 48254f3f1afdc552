//===- Schedule.h - Orders and recomputes in all blocks ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SCHEDULING_SCHEDULE_H
#define STOW_SCHEDULING_SCHEDULE_H

#include "mlir/IR/Operation.h"

namespace stow {

/// Reorders the functions in `root`, which may be one itself, for the lowest
/// peak of live bytes.
void reorderFunctions(mlir::Operation *root);

/// Computes nearly free tensors again where that lowers a peak, and reorders
/// those blocks once more. Tells whether it changed any.
bool recomputeInFunctions(mlir::Operation *root);

} // namespace stow

#endif // STOW_SCHEDULING_SCHEDULE_H
