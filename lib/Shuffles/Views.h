//===- Views.h - The parts of a shuffle that move no data -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SHUFFLES_VIEWS_H
#define STOW_SHUFFLES_VIEWS_H

#include "Dialect/ShuffleMap.h"

namespace stow {

// Each function takes a map in normal form that does not pad, and has no
// extent operands: stock MLIR cannot lower a split into two dynamic pieces.

/// Views the source of `map` with one axis for each piece.
mlir::Value splitIntoPieces(mlir::OpBuilder &builder, mlir::Location loc,
                            mlir::Value source, const ShuffleMap &map);

/// Views a tensor of pieces, in the result's order, as the uncropped result.
mlir::Value mergePieces(mlir::OpBuilder &builder, mlir::Location loc,
                        mlir::Value pieces, const ShuffleMap &map);

/// Applies a map that keeps the order of the elements, and may crop.
mlir::Value buildView(mlir::OpBuilder &builder, mlir::Location loc,
                      mlir::Value source, const ShuffleMap &map);

} // namespace stow

#endif // STOW_SHUFFLES_VIEWS_H
