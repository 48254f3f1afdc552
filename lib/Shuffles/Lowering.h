//===- Lowering.h - Shuffles and casts as upstream ops ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SHUFFLES_LOWERING_H
#define STOW_SHUFFLES_LOWERING_H

#include "mlir/IR/PatternMatch.h"

namespace stow {

/// Replaces a run of shuffles and casts, each read only by the next, with
/// views and at most one linalg op. A single op is a run too; a cast with a
/// per-axis type must be one. Returns the value that replaces the last result.
///
/// The arith, linalg, math and tensor dialects must be loaded. Quantized
/// tensors are reached through quant.scast, and encoded ones through
/// tensor.cast.
mlir::Value lowerChain(mlir::RewriterBase &rewriter,
                       llvm::ArrayRef<mlir::Operation *> chain);

} // namespace stow

#endif // STOW_SHUFFLES_LOWERING_H
