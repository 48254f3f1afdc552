//===- CostModel.h - How long ops take --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_COSTMODEL_H
#define STOW_ANALYSIS_COSTMODEL_H

#include "Analysis/SizeBounds.h"
#include "Planning/Swap/Link.h"
#include "mlir/IR/SymbolTable.h"
#include "stow/Dialect/Attributes.h"

namespace stow {

/// Times ops on buffers, as if swaps were free. docs/swapping.md has the rules.
class CostModel {
public:
  /// For the ops of the module that is or holds `root`.
  explicit CostModel(mlir::Operation *root);

  const swaps::Link &getLink() const { return link; }

  /// One run of the op, with its regions and its callee.
  double getSeconds(mlir::Operation *op);

  /// The blocks that one run of the op runs in turn, and how often. Of a branch
  /// they are those of its slowest region, and of a call its callee's.
  struct Body {
    llvm::SmallVector<mlir::Block *, 2> blocks;
    double trips = 1;
  };
  Body getBody(mlir::Operation *op);

  /// The bytes of a buffer's elements, at its largest.
  int64_t getBytes(mlir::Value buffer);

private:
  llvm::SmallVector<int64_t> getLargestShape(mlir::Value buffer);
  double countOperations(mlir::Operation *op);
  double countBytes(mlir::Operation *op);
  double estimate(mlir::Operation *op);

  TargetAttr target;
  swaps::Link link;
  double flops = 20e12, bandwidth = 1e12;
  mlir::DataLayout layout;
  mlir::SymbolTableCollection symbols;
  llvm::DenseMap<mlir::Operation *, double> seconds;
  llvm::DenseMap<mlir::Operation *, std::unique_ptr<SizeBounds>> bounds;
};

} // namespace stow

#endif // STOW_ANALYSIS_COSTMODEL_H
