//===- StridedUses.h - Can a tensor live in a slice? ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_STRIDEDUSES_H
#define STOW_ANALYSIS_TENSORS_STRIDEDUSES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace stow {

/// The type of the view that `op` makes of a buffer of type `source`, or null
/// if it needs a copy or is unknown.
mlir::MemRefType getViewType(mlir::Operation *op, mlir::MemRefType source);

/// The type of the view that undoes `reshape` on a buffer of type `result`, or
/// null if that needs a copy.
mlir::MemRefType getTypeBeforeReshape(mlir::Operation *reshape,
                                      mlir::MemRefType result);

/// Whether `use` works on a buffer of any strides and offset, and makes no
/// alias of it but its tied result.
bool acceptsStrides(mlir::OpOperand &use);

/// The type of the buffer that `tensor` will probably get, judged by what it is
/// computed in. `known` has the types that are settled.
mlir::MemRefType
predictBufferType(mlir::Value tensor,
                  const llvm::DenseMap<mlir::Value, mlir::MemRefType> &known);

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_STRIDEDUSES_H
