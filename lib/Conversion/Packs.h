//===- Packs.h - Packs and unpacks as shuffles ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_CONVERSION_PACKS_H
#define STOW_CONVERSION_PACKS_H

#include "Conversion/ShuffleRecipe.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace stow {

/// These may build ops that the recipe needs.
std::optional<ShuffleRecipe> matchPack(mlir::OpBuilder &builder,
                                       mlir::linalg::PackOp op);
std::optional<ShuffleRecipe> matchUnpack(mlir::OpBuilder &builder,
                                         mlir::linalg::UnPackOp op);

/// Lowers the packs and unpacks that were not raised, which upstream cannot
/// bufferize. Each keeps a destination that the user allocated.
void lowerPacks(mlir::Operation *root);

} // namespace stow

#endif // STOW_CONVERSION_PACKS_H
