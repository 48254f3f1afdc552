//===- Reorder.h - Gives a block the order with the lowest peak -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SCHEDULING_REORDER_H
#define STOW_SCHEDULING_REORDER_H

#include "Analysis/Tensors/TensorLoad.h"

namespace stow {

/// Reorders the ops of `block` if that lowers its `TensorLoad` peak. No op
/// passes one of the `fences`.
void reorder(mlir::Block &block,
             const llvm::DenseSet<mlir::Operation *> &fences,
             TensorContext &context);

/// Moves the ops that read the old value of a tie above the op that computes
/// the new one, where dependences allow it, so that it can be computed in
/// place.
void readOldValuesFirst(mlir::Block &block,
                        const llvm::DenseSet<mlir::Operation *> &fences);

} // namespace stow

#endif // STOW_SCHEDULING_REORDER_H
