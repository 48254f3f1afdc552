//===- InPlace.h - Chooses destinations by liveness -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_INPLACE_H
#define STOW_BUFFERIZATION_INPLACE_H

#include "mlir/IR/BuiltinOps.h"

namespace stow {

/// Gives tensor ops destinations that need no new buffer, where that is safe.
void chooseDestinations(mlir::ModuleOp module);

} // namespace stow

#endif // STOW_BUFFERIZATION_INPLACE_H
