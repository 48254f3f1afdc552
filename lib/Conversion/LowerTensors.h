//===- LowerTensors.h - Lower the dialect's tensor ops ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_CONVERSION_LOWERTENSORS_H
#define STOW_CONVERSION_LOWERTENSORS_H

#include "mlir/IR/Operation.h"

namespace stow {

/// Inlines partitions under `root`, turns shuffles and casts into upstream ops
/// and removes layout encodings. The arith, linalg, math and tensor dialects
/// must be loaded.
mlir::LogicalResult lowerTensorOps(mlir::Operation *root);

} // namespace stow

#endif // STOW_CONVERSION_LOWERTENSORS_H
