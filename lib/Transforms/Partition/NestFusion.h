//===- NestFusion.h - Fuse the linalg ops of a block ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_PARTITION_NESTFUSION_H
#define STOW_TRANSFORMS_PARTITION_NESTFUSION_H

#include "mlir/IR/Block.h"

namespace stow {

/// Fuses the linalg ops of `block`, which must be free of side effects, as far
/// as that repeats no arithmetic.
void fuseLoopNests(mlir::Block &block);

} // namespace stow

#endif // STOW_TRANSFORMS_PARTITION_NESTFUSION_H
