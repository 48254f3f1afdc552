//===- TensorLiveness.h - When a tensor is needed ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_TENSORLIVENESS_H
#define STOW_BUFFERIZATION_TENSORLIVENESS_H

#include "mlir/IR/Operation.h"

#include <deque>

namespace stow {

/// Tells whether a tensor of one function may still be used at some op. Ops are
/// numbered in the order of the text, so that each question is a few binary
/// searches among the tensor's uses.
class TensorLiveness {
public:
  /// Positions from `begin` up to, but not including, `end`.
  struct Range {
    int begin = 0, end = 0;
  };

  /// Says which uses do not count.
  using Excuse = llvm::function_ref<bool(mlir::OpOperand &)>;

  /// `reads` tells whether a use needs the contents of its tensor.
  TensorLiveness(mlir::Operation *function,
                 std::function<bool(mlir::OpOperand &)> reads);

  /// The blocks of `region`, each after those that dominate it.
  static llvm::SmallVector<mlir::Block *> getBlocks(mlir::Region &region);

  /// The op's own position, and then those of the ops inside it.
  Range getRange(mlir::Operation *op) const { return ops.at(op); }

  /// Gives a new op the position of the op that follows it.
  void add(mlir::Operation *op);

  /// Where the innermost block around `op` begins that may run at the same time
  /// as itself, or in an order that is not followed here. What is older than
  /// that must not be written by `op`.
  int getPrivateSince(mlir::Operation *op) const;

  /// Whether `op`, or an op inside it, reads or writes `tensor`.
  bool isUsedBy(mlir::Value tensor, mlir::Operation *op, Excuse excuse);

  /// Whether `tensor` may be read once `op` has run. Reads on a later trip of a
  /// loop are never excused.
  bool isReadAfter(mlir::Value tensor, mlir::Operation *op, Excuse excuse);

  /// Whether neither `op` nor any op later in the text can meet `tensor` again.
  bool isPast(mlir::Value tensor, mlir::Operation *op);

private:
  /// How a block runs.
  struct Scope {
    const Scope *parent = nullptr;
    Range own;
    /// What may run again after the block, whether it lies before or behind it.
    Range repeated;
    /// Where the program goes on afterwards. The other arms of a branch lie
    /// between the block's end and this.
    int next = 0;
    /// The end of the block's region, and so of the values that it defines.
    int regionEnd = 0;
    int privateSince = 0;
  };

  struct Use {
    int position;
    mlir::OpOperand *operand;
  };

  /// In the order of their positions.
  struct Uses {
    llvm::SmallVector<Use, 2> all, reads;
  };

  void number(mlir::Operation *op, const Scope *scope);
  const Uses &getUses(mlir::Value tensor);
  int getDefinition(mlir::Value tensor) const;

  std::function<bool(mlir::OpOperand &)> reads;
  int numPositions = 0;
  llvm::DenseMap<mlir::Operation *, Range> ops;
  std::deque<Scope> scopes;
  llvm::DenseMap<mlir::Block *, const Scope *> blocks;
  llvm::DenseMap<mlir::Value, Uses> uses;
};

} // namespace stow

#endif // STOW_BUFFERIZATION_TENSORLIVENESS_H
