//===- Stacks.h - Makes stack buffers plannable -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_CONVERSION_GPU_STACKS_H
#define STOW_CONVERSION_GPU_STACKS_H

#include "mlir/IR/BuiltinOps.h"

namespace stow {

/// What `stow-prepare-gpu` does. The arith and gpu dialects must be loaded.
void prepareForGpu(mlir::ModuleOp root);

} // namespace stow

#endif // STOW_CONVERSION_GPU_STACKS_H
