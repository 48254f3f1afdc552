//===- ZeroExtents.h - Tensors without elements -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_ZEROEXTENTS_H
#define STOW_BUFFERIZATION_ZEROEXTENTS_H

#include "mlir/IR/Operation.h"

namespace stow {

/// Takes tensors with a static extent of 0 out of the ops that would slice a
/// buffer for them. `memref.subview` refuses an offset at the end of its
/// source, even for a slice of no elements.
void dropZeroExtents(mlir::Operation *root);

} // namespace stow

#endif // STOW_BUFFERIZATION_ZEROEXTENTS_H
