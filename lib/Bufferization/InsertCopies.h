//===- InsertCopies.h - Makes every write safe in place ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_INSERTCOPIES_H
#define STOW_BUFFERIZATION_INSERTCOPIES_H

#include "Analysis/Tensors/SharedState.h"
#include "Bufferization/TensorAccesses.h"

namespace stow {

/// Adds `bufferization.alloc_tensor` ops to `function`, so that it keeps its
/// meaning if each op then writes to the buffer of its destination. Narrows the
/// function's signature; those of its callees should be final.
llvm::LogicalResult insertCopies(mlir::FunctionOpInterface function,
                                 Signatures &signatures,
                                 TensorAccesses &accesses,
                                 const SharedState &shared);

} // namespace stow

#endif // STOW_BUFFERIZATION_INSERTCOPIES_H
