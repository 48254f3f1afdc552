//===- Ties.h - Values that belong where an old one lies --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_TIES_H
#define STOW_ANALYSIS_TENSORS_TIES_H

#include "mlir/IR/Operation.h"

namespace stow {

/// The value of `use` has to end up in the buffer of `target`. If it is
/// computed there, that takes neither bytes nor a copy.
struct Tie {
  mlir::OpOperand *use = nullptr;
  mlir::Value target;
};

/// What the block yields to a loop's next trip, returns by `stow.alias`, stores
/// as `stow.state`, or yields where another branch passes a tensor through.
llvm::SmallVector<Tie> findTies(mlir::Block &block);

/// The first op that has to write to the target, or null if the value is not
/// computed in the tie's block.
mlir::Operation *findWriter(Tie tie);

/// The ops of the tie's block that need the target's old value, in any order.
llvm::SmallVector<mlir::Operation *> findOldReaders(Tie tie);

/// The op for whose sake the value cannot be computed in the target, or null.
mlir::Operation *findForcingReader(Tie tie);

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_TIES_H
