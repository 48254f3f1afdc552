//===- PassedValues.h - What control flow leaves alone ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_PASSEDVALUES_H
#define STOW_BUFFERIZATION_PASSEDVALUES_H

#include "mlir/IR/Operation.h"

namespace stow {

/// Takes out of `scf` loops and branches each tensor or memref that they only
/// pass through. The ops' own canonicalizations would do so too, but take
/// quadratic time, and that of `scf.while` changes values.
void dropPassedValues(mlir::Operation *root);

} // namespace stow

#endif // STOW_BUFFERIZATION_PASSEDVALUES_H
