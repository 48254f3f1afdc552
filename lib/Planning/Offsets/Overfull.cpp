//===- Overfull.cpp - Why a capacity is too small -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Orders.h"
#include "Planning/Offsets/Portfolio.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace stow;
using namespace stow::offsets;
using llvm::ArrayRef;

/// Keeps the fewest leading witnesses whose bound exceeds the capacity.
static std::vector<BlockId>
trimWitnesses(const Model &model, ArrayRef<BlockId> witnesses, Bytes capacity) {
  size_t tooFew = 0, enough = witnesses.size();
  while (tooFew + 1 < enough) {
    size_t count = (tooFew + enough) / 2;
    Model part = model.restrictedTo(witnesses.take_front(count));
    Lending lending(part, model.footprints->problem.bins);
    LowerBound bound = lending.borrowers.empty() && lending.isComplete
                           ? findLowerBound(part)
                           : lending.findLowerBound();
    (bound.height > capacity ? enough : tooFew) = count;
  }
  return witnesses.take_front(enough);
}

std::vector<BlockId> offsets::findOverfullBlocks(const Model &model,
                                                 const LowerBound &bound,
                                                 Bytes capacity,
                                                 StepLimit &stepLimit) {
  if (!bound.witnesses.empty())
    return trimWitnesses(model, bound.witnesses, capacity);

  // Drop ever shorter stretches of time while a search still finds a proof.
  std::vector<BlockId> needed = sortBlocks(model, [&](BlockId id) {
    return model.piecesOf(id).empty() ? 0 : model.piecesOf(id).front().lower;
  });
  SolverOptions probing;
  probing.capacity = capacity;
  probing.threads = 1;
  int64_t stepsPerProbe = stepLimit.left() / 16;
  for (size_t stretch = llvm::bit_floor(needed.size()); stretch; stretch /= 2) {
    for (size_t at = 0; at < needed.size() && !stepLimit.isSpent();) {
      std::vector<BlockId> rest = needed;
      rest.erase(rest.begin() + at,
                 rest.begin() + std::min(at + stretch, rest.size()));
      StepLimit share = stepLimit.part(stepsPerProbe);
      if (runPortfolio(model.restrictedTo(rest), probing, share).bound.height >
          capacity)
        needed = std::move(rest);
      else
        at += stretch;
      stepLimit.spend(share.spent() + 5000 * needed.size());
    }
  }
  return needed;
}
