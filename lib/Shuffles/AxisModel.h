//===- AxisModel.h - How an op's tensors line up ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SHUFFLES_AXISMODEL_H
#define STOW_SHUFFLES_AXISMODEL_H

#include "Shuffles/Relayout.h"

namespace stow {

/// The axes along which an op treats its tensors alike.
struct AxisModel {
  /// For each axis, a number that the size of its blocks must divide. Zero
  /// allows any blocks, and one none.
  llvm::SmallVector<int64_t> granules;
  /// Axes whose order decides the order of a reduction, and so its bits.
  llvm::SmallVector<unsigned> ordered;
  /// The ports, still without maps. Their axes ascend.
  llvm::SmallVector<RelaidOp::Port, 0> ports;
  /// Whether each port has all axes in the new layout.
  bool keepsRank = false;

  /// The model of an elementwise op, broadcast, reduction, pad, slice or
  /// concat.
  static std::optional<AxisModel> get(mlir::Operation *op);
};

/// Given an op with a model, and its operands in the new layout, returns an op
/// that works in that layout: the same one changed, or a new one.
mlir::Operation *adaptToLayout(mlir::OpBuilder &builder, const RelaidOp &relaid,
                               mlir::ValueRange operands,
                               mlir::TypeRange resultTypes);

} // namespace stow

#endif // STOW_SHUFFLES_AXISMODEL_H
