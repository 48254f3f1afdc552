//===- Derivations.h - What a result is computed from -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_DERIVATIONS_H
#define STOW_ANALYSIS_TENSORS_DERIVATIONS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace stow {

/// Whether `op` may run again, and then gives the same bits.
bool isRepeatable(mlir::Operation *op);

/// Whether a repeatable op makes each of its results in one pass, in a buffer
/// of its own.
bool isCheap(mlir::Operation *op);

/// Whether a repeatable op has several results, each of which can be computed
/// without the others.
bool isSeparable(mlir::Operation *op);

/// What some results of a repeatable op depend on.
struct OpSlice {
  llvm::SmallVector<mlir::Value> reads;
  /// For a separable op, the ops of its body that are needed.
  llvm::SmallPtrSet<mlir::Operation *, 16> body;
};

OpSlice sliceOp(llvm::ArrayRef<mlir::OpResult> results);

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_DERIVATIONS_H
