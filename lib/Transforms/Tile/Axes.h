//===- Axes.h - The directions in which an op can be split ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_TILE_AXES_H
#define STOW_TRANSFORMS_TILE_AXES_H

#include "Planning/Tile/Graph.h"
#include "mlir/IR/Operation.h"

namespace stow {

/// What a dynamic extent is taken to be when sizes are compared.
inline constexpr int64_t assumedExtent = 64;

/// The operands of `op`, and then the uses in its regions of outer values.
llvm::SmallVector<mlir::OpOperand *> getUses(mlir::Operation *op);

/// The parallel axes of `op` whose slices have static shapes. Each has one
/// access for each of `getUses`.
llvm::SmallVector<tile::Axis, 0> findAxes(mlir::Operation *op);

} // namespace stow

#endif // STOW_TRANSFORMS_TILE_AXES_H
