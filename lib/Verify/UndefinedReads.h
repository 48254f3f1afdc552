//===- UndefinedReads.h - Marks what a program leaves undefined -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_VERIFY_UNDEFINEDREADS_H
#define STOW_VERIFY_UNDEFINEDREADS_H

// A program may read bytes that it never wrote, as in a copy of a
// `tensor.empty`. A plan that lost a swap looks the same. So the program's own
// reads of that kind are marked `stow.undefined` before any swap is added, and
// the verifier refuses all others.

#include "mlir/IR/BuiltinOps.h"

namespace stow {

/// Marks the ops that the verifier would refuse for want of data.
void markUndefinedReads(mlir::ModuleOp module);

/// Marks each function as `stow.reads_marked`, and then its undefined reads.
void markBeforeSwapping(mlir::ModuleOp module);

/// Drops those marks again from the functions that have got no swaps.
void unmarkFunctionsWithoutSwaps(mlir::ModuleOp module);

/// Whether a function with swaps has an undefined read that is not marked.
bool swapsLoseData(mlir::ModuleOp module);

} // namespace stow

#endif // STOW_VERIFY_UNDEFINEDREADS_H
