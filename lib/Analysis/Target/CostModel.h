//===- CostModel.h - How long ops take --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TARGET_COSTMODEL_H
#define STOW_ANALYSIS_TARGET_COSTMODEL_H

#include "Analysis/Target/Sizes.h"
#include "Planning/Swap/Link.h"
#include "mlir/IR/SymbolTable.h"
#include "stow/Dialect/Attributes.h"

namespace stow {

/// The one price: the seconds that an op on tensors or buffers takes, if swaps
/// are free. docs/swapping.md has the rules.
class CostModel {
public:
  /// For the ops of the module that is or holds `root`.
  explicit CostModel(mlir::Operation *root);

  const swaps::Link &getLink() const { return link; }

  /// One run of the op, with its regions and its callee.
  double getSeconds(mlir::Operation *op);
  /// The same, but it is not remembered, so the op may be erased.
  double estimateSeconds(mlir::Operation *op);
  /// For an op that is about to be erased.
  void forget(mlir::Operation *op) { seconds.erase(op); }

  /// The points of the op's iteration space, and its arithmetic at all of them.
  double countPoints(mlir::Operation *op);
  double countOperations(mlir::Operation *op);
  static bool isArithmetic(mlir::Operation *op);
  double getSecondsPerOperation() const { return 1 / flops; }
  double getSecondsPerByte() const { return 1 / bandwidth; }

  /// The blocks that one run of the op runs in turn, and how often. Of a branch
  /// they are those of its slowest region, unless it has `stow.taken`, and of a
  /// call its callee's.
  struct Body {
    llvm::SmallVector<mlir::Block *, 2> blocks;
    double trips = 1;
  };
  Body getBody(mlir::Operation *op);

  Sizes sizes;

private:
  double countBytes(mlir::Operation *op);

  TargetAttr target;
  swaps::Link link;
  double flops = 20e12, bandwidth = 1e12;
  mlir::SymbolTableCollection symbols;
  llvm::DenseMap<mlir::Operation *, double> seconds;
};

} // namespace stow

#endif // STOW_ANALYSIS_TARGET_COSTMODEL_H
