//===- Narrow.h - Computes only what is read --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SCHEDULING_NARROW_H
#define STOW_SCHEDULING_NARROW_H

#include "mlir/IR/Operation.h"

namespace stow {

/// Where only a few elements or slices of an op's result are ever read,
/// computes just those, right where they are read.
void narrowProducers(mlir::Operation *root);

} // namespace stow

#endif // STOW_SCHEDULING_NARROW_H
