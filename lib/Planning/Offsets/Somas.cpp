//===- Somas.cpp - The greedy portfolio of MindSpore's SOMAS --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Somas.h"

#include "Planning/Offsets/Occupancy.h"
#include "llvm/ADT/STLExtras.h"

using namespace stow;
using namespace stow::offsets;

std::vector<SomasRun> offsets::somasPortfolio(bool isComplete) {
  auto lastSort = isComplete ? SomasRun::SizeThenManyConflictsThenLast
                             : SomasRun::PeakFirst;
  auto lastFit = isComplete ? SomasRun::Loosest : SomasRun::Lowest;
  std::vector<SomasRun> runs;
  for (int sort = 0; sort <= lastSort; ++sort)
    for (bool sharedObjects : {false, true})
      for (int fit = 0; fit <= lastFit; ++fit)
        runs.push_back(
            {SomasRun::Sort(sort), SomasRun::Fit(fit), sharedObjects});
  return runs;
}

static std::vector<BlockId>
sortBySize(const PieceTree &tree, SomasRun::Sort sort, StepLimit &stepLimit) {
  const Model &model = tree.model;
  std::vector<int64_t> conflicts(model.blocks.size());
  if (sort >= SomasRun::SizeThenFewConflicts) {
    Occupancy everything(tree, stepLimit);
    for (BlockId id = 0; id < conflicts.size(); ++id)
      everything.place(id, 0);
    int64_t sign = sort >= SomasRun::SizeThenManyConflicts ? -1 : 1;
    for (BlockId id = 0; id < conflicts.size() && !stepLimit.isSpent(); ++id)
      conflicts[id] = sign * everything.countConflicts(id);
  }
  bool lastFirst = llvm::is_contained({SomasRun::SizeThenLast,
                                       SomasRun::SizeThenFewConflictsThenLast,
                                       SomasRun::SizeThenManyConflictsThenLast},
                                      sort);
  return sortBlocks(model, [&](BlockId id) {
    return std::tuple(-model.blocks[id].extent, conflicts[id],
                      lastFirst ? ~id : id);
  });
}

/// Chooses among the holes in `slab`, and returns `tooHigh` if none will do.
static Bytes chooseHole(const Model &model, BlockId id, SomasRun::Fit fit,
                        llvm::ArrayRef<AddressRange> blocked,
                        AddressRange slab) {
  Bytes lastOffset = slab.end - model.blocks[id].extent;
  Bytes best = tooHigh, bestCost = tooHigh;
  const AddressRange *next = llvm::partition_point(
      blocked, [&](AddressRange range) { return range.end <= slab.begin; });
  for (Bytes from = slab.begin; from <= lastOffset; from = next++->end) {
    bool isLast = next == blocked.end();
    Bytes offset = model.nextAllowed(id, from);
    Bytes slack =
        (isLast ? lastOffset : std::min(lastOffset, next->begin - 1)) - offset;
    if (offset != tooHigh && slack >= 0) {
      bool isOpenSpace = isLast && slab.end == maxBytes;
      Bytes costs[] = {slack, offset, -offset, isOpenSpace ? 1 : -slack};
      if (costs[fit] < bestCost) {
        bestCost = costs[fit];
        best = offset;
      }
    }
    if (isLast)
      break;
  }
  return best;
}

Packing offsets::runSomas(const PieceTree &tree, const BlockSorter &sorter,
                          SomasRun run, Bytes ceiling, StepLimit &stepLimit) {
  const Model &model = tree.model;
  std::vector<BlockId> order = run.sort == SomasRun::PeakFirst
                                   ? sorter.sorted(Order::PeakFirst)
                                   : sortBySize(tree, run.sort, stepLimit);
  std::vector<AddressRange> slabs;
  if (!run.sharedObjects)
    slabs.push_back({0, maxBytes});
  return placeInOrder(
      tree, order, ceiling, stepLimit, [&](Occupancy &occupancy, BlockId id) {
        llvm::ArrayRef<AddressRange> blocked = occupancy.blockedOffsets(id, 0);
        for (AddressRange slab : slabs)
          if (Bytes offset = chooseHole(model, id, run.fit, blocked, slab);
              offset != tooHigh)
            return offset;
        Bytes offset =
            occupancy.lowestFit(id, slabs.empty() ? 0 : slabs.back().end);
        if (offset != tooHigh)
          slabs.push_back({offset, offset + model.blocks[id].extent});
        return offset;
      });
}
