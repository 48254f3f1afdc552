//===- Recompute.h - Makes nearly free values again -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SCHEDULING_RECOMPUTE_H
#define STOW_SCHEDULING_RECOMPUTE_H

#include "Analysis/Tensors/TensorLoad.h"

namespace stow {

/// Drops nearly free tensors between two of their uses and computes them again,
/// if that lowers the `TensorLoad` peak of `block`. Returns whether it did.
/// Tensors must not share memory with buffers that are written.
bool recomputeCheapValues(mlir::Block &block, TensorContext &context);

} // namespace stow

#endif // STOW_SCHEDULING_RECOMPUTE_H
