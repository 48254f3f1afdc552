//===- Recompute.h - Makes nearly free values again -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_ORDER_RECOMPUTE_H
#define STOW_TRANSFORMS_ORDER_RECOMPUTE_H

#include "mlir/IR/Block.h"

namespace stow {

/// Drops nearly free tensors between two of their uses and computes them again,
/// if that lowers the `TensorLoad` peak of `block`. Returns whether it did.
/// Tensors must not share memory with buffers that are written.
bool recomputeCheapValues(mlir::Block &block);

} // namespace stow

#endif // STOW_TRANSFORMS_ORDER_RECOMPUTE_H
