//===- Reordering.h - Local search over placement orders --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_REORDERING_H
#define STOW_PLANNING_OFFSETS_REORDERING_H

#include "Planning/Offsets/PieceTree.h"
#include "Planning/Offsets/StepLimit.h"

namespace stow::offsets {

/// Places all blocks again and again, with those that ended above `target`
/// earlier each time, and keeps the lowest packing. It takes any model, and
/// proves nothing.
void lowerByReordering(const PieceTree &tree, Bytes target, Packing &packing,
                       uint64_t seed, StepLimit &stepLimit);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_REORDERING_H
