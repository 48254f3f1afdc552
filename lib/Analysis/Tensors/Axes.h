//===- Axes.h - The directions in which an op can be split ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_AXES_H
#define STOW_ANALYSIS_TENSORS_AXES_H

#include "Analysis/Target/Sizes.h"
#include "Planning/Model/Graph.h"
#include "mlir/IR/Operation.h"

namespace stow {

/// The axes along which `op` can be split. Each has one
/// access for each of `getUses`.
llvm::SmallVector<model::Axis, 0> findAxes(mlir::Operation *op, Sizes &sizes);

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_AXES_H
