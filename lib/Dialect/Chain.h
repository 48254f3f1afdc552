//===- Chain.h - Runs of shuffles and casts ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_CHAIN_H
#define STOW_DIALECT_CHAIN_H

#include "Dialect/ShuffleMap.h"
#include "mlir/IR/PatternMatch.h"

namespace stow {

/// What a dynamic extent without a bound counts as when tensors are compared.
inline constexpr int64_t nominalExtent = 64;

inline bool isShuffleOrCast(mlir::Operation *op) {
  return mlir::isa_and_present<ShuffleOp, TypecvtOp>(op);
}

/// Whether the user annotated `op` in a way that a rewrite would lose. The
/// mark that allows lossy folding does not count: rewrites carry it over.
bool isPinned(mlir::Operation *op);

/// Whether `op` is a shuffle or cast that may be merged with its neighbours. A
/// shuffle marked lossy is a boundary, like any other marked op but a cast.
bool isChainLink(mlir::Operation *op);

/// Whether the casts that lead to and from `op` may skip their rounding.
bool isLossyBoundary(mlir::Operation *op);

/// The bytes that a shuffle reads and writes: none for a view.
double getBytesMoved(const ShuffleMap &map, mlir::Type element);

/// Replaces the run of shuffles and casts that ends in `last` by one that
/// moves fewer bytes or has fewer ops. Casts merge only where no result
/// changes, unless `lossy` is set or the program marks them.
mlir::LogicalResult simplifyChain(mlir::RewriterBase &rewriter,
                                  mlir::Operation *last, bool lossy = false);

} // namespace stow

#endif // STOW_DIALECT_CHAIN_H
