//===- LoopMatching.h - Line up loops across reshapes -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_PARTITION_LOOPMATCHING_H
#define STOW_TRANSFORMS_PARTITION_LOOPMATCHING_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace stow {

/// Lets a linalg op index the result of another directly, though reshapes stand
/// between them. Where one has a single loop for several of the other's, that
/// loop is split, which keeps the order of its iterations.
class LoopMatching {
public:
  /// Changes nothing. Fails if the two shapes have no common refinement, as
  /// 6x4 and 4x6 have none, or if a loop that must be split cannot be.
  static std::optional<LoopMatching> plan(mlir::OpOperand &input);

  /// Splits the loops of both ops, which replaces them. Returns the input's new
  /// operand. Only extents of 1 then tell its shape from that of its source.
  mlir::OpOperand &apply(mlir::RewriterBase &rewriter) const;

  /// For each loop or dimension, the extents that it splits into.
  using Splits = llvm::SmallVector<llvm::SmallVector<int64_t, 2>>;

private:
  mlir::OpOperand *input;
  Splits producerLoops, readerLoops;
};

/// The map from the loops of a matched input's op to the elements of the value
/// behind its reshapes.
mlir::AffineMap getAccessToSource(mlir::OpOperand &input);

/// `op` as a `linalg.generic`, which replaces it.
mlir::linalg::GenericOp generalize(mlir::RewriterBase &rewriter,
                                   mlir::Operation *op);

} // namespace stow

#endif // STOW_TRANSFORMS_PARTITION_LOOPMATCHING_H
