//===- Steps.h - The steps of stow-partition and stow-fuse ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_PARTITION_STEPS_H
#define STOW_TRANSFORMS_PARTITION_STEPS_H

#include "Analysis/Tensors/OpGraph.h"

namespace stow {

/// Makes each `tensor.dim` in `block` ask the earliest value that has the
/// extent. Otherwise it would need, whole, a tensor that could be fused away.
void forwardDims(mlir::Block &block);

/// Gives each reader of a broadcast, fill or transpose its own copy of that op,
/// to take into its own partition. Only `isChosen` ops are touched.
void copyPerReader(mlir::Block &block, const SharedState &shared,
                   llvm::function_ref<bool(mlir::Operation *)> isChosen,
                   llvm::function_ref<void(mlir::Operation *)> notifyCopy);

/// Puts the ops of `graph` in the order of `solution`, with those of each
/// partition inside a `stow.partition`.
void wrapPartitions(const OpGraph &graph, const partition::Solution &solution);

/// Fuses the linalg ops of `block`, which must be free of side effects, as far
/// as that repeats no arithmetic.
void fuseLoopNests(mlir::Block &block);

} // namespace stow

#endif // STOW_TRANSFORMS_PARTITION_STEPS_H
