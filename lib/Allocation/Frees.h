//===- Frees.h - Frees the buffers that stay on the heap --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ALLOCATION_FREES_H
#define STOW_ALLOCATION_FREES_H

#include "Allocation/MemoryPlan.h"

namespace stow {

/// Frees the buffers that `value` holds, where `buffer` says. One that a return
/// hands to the caller is spared.
void insertFrees(mlir::FunctionOpInterface function, const BufferPlan &buffer,
                 mlir::Value value);

} // namespace stow

#endif // STOW_ALLOCATION_FREES_H
