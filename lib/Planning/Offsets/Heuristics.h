//===- Heuristics.h - Packers that take any model ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_HEURISTICS_H
#define STOW_PLANNING_OFFSETS_HEURISTICS_H

#include "Planning/Offsets/PieceTree.h"
#include "Planning/Offsets/StepLimit.h"

namespace stow::offsets {

/// Walks up the addresses. Wherever a span of time becomes free, it places the
/// first block of `order` that lives within that span. Takes near-linear time,
/// and finishes even when its steps are spent. Gives up only when a block would
/// end above `ceiling`.
Packing fill(const PieceTree &tree, llvm::ArrayRef<BlockId> order,
             Bytes ceiling, StepLimit &stepLimit);

/// Places all blocks again and again, with those that ended above `target`
/// earlier each time, and keeps the lowest packing. It takes any model, and
/// proves nothing.
void lowerByReordering(const PieceTree &tree, Bytes target, Packing &packing,
                       uint64_t seed, StepLimit &stepLimit);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_HEURISTICS_H
