//===- SizeBounds.h - Upper bounds on dynamic extents -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_SIZEBOUNDS_H
#define STOW_ANALYSIS_SIZEBOUNDS_H

#include "Analysis/Timeline.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace stow {

/// Bounds that follow from `stow.bound` attributes and the ops' own ranges.
class SizeBounds {
public:
  explicit SizeBounds(const Timeline &timeline);

  /// The largest shape of a ranked buffer; dynamic where there is no bound.
  llvm::SmallVector<int64_t> getLargestShape(mlir::Value buffer) const;

  /// The most iterations that a parallel loop can have.
  std::optional<int64_t> getLargestTripCount(mlir::Operation *loop) const;

private:
  mlir::ConstantIntRanges getRange(mlir::OpFoldResult integer) const;
  int64_t getLargest(mlir::OpFoldResult extent) const;
  int64_t getLargestSlice(mlir::Value size, mlir::Operation *before) const;
  void inferRanges(mlir::Operation *op);
  void inferShape(mlir::OpResult buffer);

  llvm::DenseMap<mlir::Value, mlir::ConstantIntRanges> ranges;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<int64_t>> shapes;
};

/// The `stow.bound` of an allocation or a function's argument, or null.
mlir::ArrayAttr getDeclaredBound(mlir::Value buffer);

} // namespace stow

#endif // STOW_ANALYSIS_SIZEBOUNDS_H
