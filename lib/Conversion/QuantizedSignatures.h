//===- QuantizedSignatures.h - Pass stored integers in calls ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_CONVERSION_QUANTIZEDSIGNATURES_H
#define STOW_CONVERSION_QUANTIZEDSIGNATURES_H

#include "mlir/IR/Operation.h"

namespace stow {

/// What `stow-store-quantized-signatures` does.
void storeQuantizedSignatures(mlir::Operation *root);

} // namespace stow

#endif // STOW_CONVERSION_QUANTIZEDSIGNATURES_H
