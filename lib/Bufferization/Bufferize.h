//===- Bufferize.h - Turns all tensors into buffers -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_BUFFERIZE_H
#define STOW_BUFFERIZATION_BUFFERIZE_H

#include "mlir/IR/BuiltinOps.h"

namespace stow {

/// What `stow-bufferize` does. The dialects of that pass must be loaded.
mlir::LogicalResult bufferizeModule(mlir::ModuleOp root);

} // namespace stow

#endif // STOW_BUFFERIZATION_BUFFERIZE_H
