//===- Schedule.h - Orders and recomputes in all blocks ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SCHEDULING_SCHEDULE_H
#define STOW_SCHEDULING_SCHEDULE_H

#include "Scheduling/Recompute.h"

namespace stow {

/// Reorders the functions in `root`, which may be one itself, for the lowest
/// peak of live bytes.
void reorderFunctions(mlir::Operation *root);

/// Computes tensors again where that brings a function nearer to `goal`. Tells
/// whether it changed any.
bool recomputeInFunctions(mlir::Operation *root, RecomputeGoal goal = {});

} // namespace stow

#endif // STOW_SCHEDULING_SCHEDULE_H
