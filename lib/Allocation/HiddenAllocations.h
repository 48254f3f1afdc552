//===- HiddenAllocations.h - Makes clones and reallocs plannable *- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ALLOCATION_HIDDENALLOCATIONS_H
#define STOW_ALLOCATION_HIDDENALLOCATIONS_H

#include "mlir/IR/Operation.h"

namespace stow {

/// Whether there is an op that `exposeAllocations` would replace.
bool hasHiddenAllocations(mlir::Operation *root);

/// Writes each `bufferization.clone` and `memref.realloc` as a `memref.alloc`
/// and a copy, which the planner can place and free. Writes a parallel loop
/// that reduces buffers as `scf.for`, where the running result has a name.
void exposeAllocations(mlir::Operation *root);

} // namespace stow

#endif // STOW_ALLOCATION_HIDDENALLOCATIONS_H
