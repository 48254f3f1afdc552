//===- NestBuilder.h - Builds a nest that streams ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_STREAMING_NESTBUILDER_H
#define STOW_STREAMING_NESTBUILDER_H

#include "Analysis/Tensors/TensorLoad.h"
#include "Planning/Stream/Planner.h"
#include "Streaming/Homes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace stow {

/// A result that goes to slow memory, and the tensor to take the place of, if
/// there is one.
using SlowResults = llvm::SmallDenseMap<mlir::Value, mlir::Value>;

/// Runs `ops` in the loops of `piece`. They fetch what is slow of their
/// operands, and store the `slowResults`.
void buildNest(llvm::ArrayRef<mlir::Operation *> ops,
               const stream::Piece &piece, const SlowResults &slowResults,
               Homes &homes, TensorContext &context);

/// Lets an insertion fetch or store its source, if just one end is slow.
void transferSource(mlir::tensor::InsertSliceOp insert, Homes &homes);

} // namespace stow

#endif // STOW_STREAMING_NESTBUILDER_H
