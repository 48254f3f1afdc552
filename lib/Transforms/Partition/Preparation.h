//===- Preparation.h - Remove what would keep ops apart ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_PARTITION_PREPARATION_H
#define STOW_TRANSFORMS_PARTITION_PREPARATION_H

#include "Analysis/Tensors/SharedState.h"
#include "mlir/IR/Block.h"

namespace stow {

/// Makes each `tensor.dim` in `block` ask the earliest value that has the
/// extent. Otherwise it would need, whole, a tensor that could be fused away.
void forwardDims(mlir::Block &block);

/// Gives each reader of a broadcast, fill or transpose its own copy of that op,
/// to take into its own partition. Only `isChosen` ops are touched.
void copyPerReader(mlir::Block &block, const SharedState &shared,
                   llvm::function_ref<bool(mlir::Operation *)> isChosen,
                   llvm::function_ref<void(mlir::Operation *)> notifyCopy);

} // namespace stow

#endif // STOW_TRANSFORMS_PARTITION_PREPARATION_H
