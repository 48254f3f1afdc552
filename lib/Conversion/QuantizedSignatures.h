//===- QuantizedSignatures.h - Pass stored integers in calls ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_CONVERSION_QUANTIZEDSIGNATURES_H
#define STOW_CONVERSION_QUANTIZEDSIGNATURES_H

#include "mlir/Pass/Pass.h"

namespace stow {

/// Makes functions take and return the stored integers of quantized tensors,
/// since a memref cannot hold a quantized type. Upstream's pass for this also
/// runs folders, and so drops the rounding of a quantize and dequantize pair.
std::unique_ptr<mlir::Pass> createStoreQuantizedSignatures();

} // namespace stow

#endif // STOW_CONVERSION_QUANTIZEDSIGNATURES_H
