//===- ShuffleRecipe.h - An op as a shuffle and casts -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_CONVERSION_SHUFFLERECIPE_H
#define STOW_CONVERSION_SHUFFLERECIPE_H

#include "Dialect/CastRules.h"
#include "Dialect/ShuffleMap.h"

namespace stow {

/// What an upstream op computes: an optional shuffle of `source`, then casts.
struct ShuffleRecipe {
  mlir::Value source;
  std::optional<ShuffleMap> map;
  llvm::SmallVector<Cast> casts;

  /// Builds a value that can stand for the result of `op`, out of ops that
  /// inherit its attributes.
  mlir::Value buildFor(mlir::OpBuilder &builder, mlir::Operation *op) const;
};

/// Null if `value` is null, or is not a constant integer or float.
mlir::TypedAttr getConstantNumber(mlir::Value value);

} // namespace stow

#endif // STOW_CONVERSION_SHUFFLERECIPE_H
