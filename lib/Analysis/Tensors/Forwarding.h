//===- Forwarding.h - Values that control flow hands on ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_FORWARDING_H
#define STOW_ANALYSIS_TENSORS_FORWARDING_H

#include "mlir/IR/Operation.h"

namespace stow {

/// An operand that control flow may hand to a block argument or a result.
struct Forwarding {
  mlir::OpOperand *operand;
  mlir::Value input;
};

/// All that a branch hands to its successors, or that a loop or conditional and
/// the terminators of its regions hand to each other. The order is fixed, and
/// begins with the op's own operands.
llvm::SmallVector<Forwarding> getForwardings(mlir::Operation *op);

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_FORWARDING_H
