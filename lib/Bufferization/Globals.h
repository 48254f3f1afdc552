//===- Globals.h - Turns tensor globals into buffers ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_GLOBALS_H
#define STOW_BUFFERIZATION_GLOBALS_H

#include "mlir/IR/BuiltinOps.h"

namespace stow {

/// Turns each `ml_program.global` of `module` that holds a tensor into a
/// `memref.global`, its loads into `to_tensor` ops, and its stores into
/// `materialize_in_destination` ops.
llvm::LogicalResult lowerTensorGlobals(mlir::ModuleOp module);

} // namespace stow

#endif // STOW_BUFFERIZATION_GLOBALS_H
