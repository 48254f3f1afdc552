//===- PartitionRoles.h - What an op is to fusion ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_PARTITIONROLES_H
#define STOW_ANALYSIS_TENSORS_PARTITIONROLES_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "llvm/ADT/DenseSet.h"

namespace stow {

/// The partitioner prices merges by these roles, and the fuser acts on them.
enum class FusionRole {
  /// Stays out of fusion.
  Opaque,
  /// Regroups dimensions and moves no data.
  Reshape,
  /// A broadcast, permutation or fill. It computes nothing, so each reader can
  /// read its source instead.
  Copy,
  /// Computes each element of its results once, from scratch.
  Elementwise,
  /// Elementwise, but it also reads its destination.
  Update,
  /// A reduction, contraction or convolution.
  Anchor
};

FusionRole getFusionRole(mlir::Operation *op);

/// The first value up a chain of reshapes that is not a reshape's result.
mlir::Value lookThroughReshapes(mlir::Value value);

/// Whether the loops of a linalg op read each element of `input` just once, so
/// that computing the element on the spot adds no arithmetic.
bool readsEachElementOnce(mlir::OpOperand &input);

/// Whether `use` can take its elements from a producer within its own loops.
bool canAbsorbProducer(mlir::OpOperand &use);

/// The uses in `block` that `stow-fuse` would fuse with their producers, were
/// the two in one partition.
llvm::DenseSet<mlir::OpOperand *> findFusingUses(mlir::Block &block);

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_PARTITIONROLES_H
