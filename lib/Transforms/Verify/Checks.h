//===- Checks.h - The checks of stow-verify-plan ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_VERIFY_CHECKS_H
#define STOW_TRANSFORMS_VERIFY_CHECKS_H

#include "stow/Dialect/MemoryOps.h"
#include "llvm/ADT/SetVector.h"

namespace stow {

/// The slots that each op may read or write, on any path.
using SlotsOfOps =
    llvm::DenseMap<mlir::Operation *, llvm::SmallSetVector<SlotOp, 4>>;

/// The slots that each operand of those ops may point into.
using SlotsOfValues =
    llvm::DenseMap<mlir::Value, llvm::SmallSetVector<SlotOp, 2>>;

struct UsedSlots {
  SlotsOfOps byOp;
  SlotsOfValues byValue;
};

/// For each result of a function, the arguments that it may point into.
using ReturnedArguments =
    llvm::SmallVector<llvm::SmallSetVector<unsigned, 2>, 0>;

/// The op's operands; for a swap's wait, both ends of the copy.
inline mlir::ValueRange getUsedValues(mlir::Operation *op) {
  auto swap = SwapOpInterface::getAwaitedBy(op);
  return (swap ? swap.getOperation() : op)->getOperands();
}

/// Whether the user lets the two slots share bytes.
bool mayShareBytes(SlotOp a, SlotOp b);

/// Follows every path through `function`, and reports a use of a buffer whose
/// bytes another slot has taken. `returned` holds the callees' entries, and the
/// function's own grows.
mlir::FailureOr<UsedSlots>
checkOwnership(mlir::Operation *function, mlir::SymbolTableCollection &symbols,
               llvm::DenseMap<mlir::Operation *, ReturnedArguments> &returned);

/// Reports slots that share bytes, and whose uses may run at the same time.
mlir::LogicalResult checkOrder(mlir::Operation *function,
                               const SlotsOfOps &slots);

/// Reports ops other than swaps that touch host buffers, and ops that disturb a
/// copy under way. Without `hasSwaps` in the module, the first is a warning.
mlir::LogicalResult checkSwaps(mlir::Operation *function,
                               const SlotsOfValues &slots,
                               mlir::SymbolTableCollection &symbols,
                               bool hasSwaps);

} // namespace stow

#endif // STOW_TRANSFORMS_VERIFY_CHECKS_H
