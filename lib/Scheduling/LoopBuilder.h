//===- LoopBuilder.h - Builds a planned loop --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SCHEDULING_LOOPBUILDER_H
#define STOW_SCHEDULING_LOOPBUILDER_H

#include "Analysis/Tensors/BlockGraph.h"
#include "Planning/Tile/Loop.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stow {

/// Replaces the loop's members with an `scf.for`. The values of `block` are
/// kept up to date, so that its other loops can be built afterwards. The ops of
/// the members become those that make their slices.
///
/// Unless it `computesInOutputs`, nothing but the final insertions touches
/// them.
mlir::scf::ForOp buildLoop(BlockGraph &block, const tile::Loop &loop,
                           bool computesInOutputs = true);

} // namespace stow

#endif // STOW_SCHEDULING_LOOPBUILDER_H
