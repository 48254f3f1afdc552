//===- Rotate.h - Lets copies overlap compute -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_STREAMING_ROTATE_H
#define STOW_STREAMING_ROTATE_H

#include "mlir/IR/Operation.h"

namespace stow {

/// Rotates each loop whose swaps ask for it, so that a trip fetches the next
/// trip's slices and stores the last trip's while it computes. The loop carries
/// those buffers, and no token leaves its block.
void rotateLoops(mlir::Operation *root);

} // namespace stow

#endif // STOW_STREAMING_ROTATE_H
