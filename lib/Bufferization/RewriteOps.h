//===- RewriteOps.h - Turns tensor ops into buffer ops ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_REWRITEOPS_H
#define STOW_BUFFERIZATION_REWRITEOPS_H

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"

namespace stow {

/// Bufferizes `function` with every write in place. Its callees should have
/// been rewritten. Pairs of `to_tensor` and `to_buffer` ops may be left.
llvm::LogicalResult
rewriteOps(mlir::Operation *function,
           const mlir::bufferization::BufferizationOptions &options,
           mlir::bufferization::BufferizationState &state);

} // namespace stow

#endif // STOW_BUFFERIZATION_REWRITEOPS_H
