//===- Reordering.cpp - Local search over placement orders ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Heuristics.h"
#include "Planning/Offsets/Occupancy.h"
#include "Planning/Offsets/Orders.h"
#include "Planning/Offsets/Random.h"

using namespace stow;
using namespace stow::offsets;

void offsets::lowerByReordering(const PieceTree &tree, Bytes target,
                                Packing &packing, uint64_t seed,
                                StepLimit &stepLimit) {
  const Model &model = tree.model;
  Random random(seed);
  auto topOf = [&](const Packing &of, BlockId id) {
    return of.offsets[id] + model.blocks[id].extent;
  };
  // The height alone would not show that one of several peaks has gone.
  auto excessOf = [&](const Packing &of) {
    double excess = 0;
    for (BlockId id = 0; id < model.blocks.size(); ++id)
      excess += std::max<Bytes>(topOf(of, id) - target, 0);
    return excess;
  };

  Packing current = packing;
  double currentExcess = excessOf(current);
  while (packing.height > target && !stepLimit.isSpent()) {
    // First fit by ascending offset gives the same packing again, and by
    // descending top the same one upside down, both with gaps closed.
    bool flips = random.below(4) == 0;
    uint64_t oneIn = uint64_t(1) << random.below(4);
    std::vector<BlockId> order = sortBlocks(model, [&](BlockId id) {
      Bytes top = topOf(current, id), offset = current.offsets[id];
      if (flips)
        return -top;
      bool movesUp = top > target && random.below(oneIn) == 0;
      return movesUp ? Bytes(random.below(offset + 1)) - 1 : offset;
    });
    stepLimit.spend(50 * order.size());
    Packing next = firstFit(tree, order, maxBytes, stepLimit);
    if (next.height == tooHigh)
      continue;
    if (next.height < packing.height)
      packing = next;
    if (double excess = excessOf(next);
        excess <= currentExcess || random.below(32) == 0) {
      current = std::move(next);
      currentExcess = excess;
    }
  }
}
