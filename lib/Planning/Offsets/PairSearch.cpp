//===- PairSearch.cpp - Exact search under every constraint ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Every block stays at the lowest address that the decisions so far allow. When
// two pieces collide there, the search decides which one is below. Bins are
// addresses below the main arena.

#include "Planning/Offsets/PairSearch.h"

#include "llvm/ADT/STLExtras.h"

using namespace stow;
using namespace stow::offsets;

namespace {
class PairSearch {
public:
  PairSearch(const Model &model, const Lending &lending, Bytes goal,
             Placement &best, StepLimit &stepLimit);

  bool run();

private:
  using Addresses = llvm::SmallVector<Bytes, 32>;

  Bytes nextAllowed(BlockId id, Bytes from) const;
  bool lift(Addresses &addresses, BlockId id, Bytes from);
  void record(const Addresses &addresses);
  void branch(const Addresses &addresses);
  bool mustStop() { return best.height <= goal || stepLimit.isSpent(); }

  const Model &model;
  const Lending &lending;
  Bytes goal, arenaStart;
  Placement &best;
  StepLimit &stepLimit;
  /// The pieces that must not collide, the large ones first.
  std::vector<std::pair<const Piece *, const Piece *>> pairs;
  /// For each block, the blocks decided to be at least some bytes above it.
  std::vector<std::vector<std::pair<BlockId, Bytes>>> above;
};
} // namespace

PairSearch::PairSearch(const Model &model, const Lending &lending, Bytes goal,
                       Placement &best, StepLimit &stepLimit)
    : model(model), lending(lending), goal(goal), arenaStart(lending.end()),
      best(best), stepLimit(stepLimit), above(model.blocks.size()) {
  for (auto [id, a] : llvm::enumerate(model.pieces))
    for (auto [other, b] : llvm::enumerate(model.pieces))
      if (a.block < b.block &&
          (model.areConcurrent(a, b) ||
           llvm::is_contained(model.rivals.lookup(id), other)))
        pairs.emplace_back(&a, &b);
  auto weight = [](auto pair) {
    return std::pair(double(pair.first->size()) * pair.second->size(), pair);
  };
  llvm::sort(pairs, [&](auto a, auto b) { return weight(a) > weight(b); });
}

Bytes PairSearch::nextAllowed(BlockId id, Bytes from) const {
  const Block &block = model.blocks[id];
  for (const Lending::Loan &loan : lending.loans) {
    Bytes address = block.align(std::max(from, loan.begin));
    if (address <= loan.end - block.extent && lending.accepts(loan, id))
      return address;
  }
  from = std::max<Bytes>(from - arenaStart, 0);
  Bytes offset =
      block.isFixed() ? block.fixedOffset : model.nextAllowed(id, from);
  return offset < from || offset >= best.height - block.extent
             ? tooHigh
             : arenaStart + offset;
}

bool PairSearch::lift(Addresses &addresses, BlockId id, Bytes from) {
  llvm::SmallVector<std::pair<BlockId, Bytes>, 32> pending = {{id, from}};
  while (!pending.empty()) {
    std::tie(id, from) = pending.pop_back_val();
    if (addresses[id] >= from)
      continue;
    stepLimit.spend(10 + 4 * (above[id].size() + lending.loans.size()));
    addresses[id] = nextAllowed(id, from);
    if (addresses[id] == tooHigh || stepLimit.isSpent())
      return false;
    for (auto [other, distance] : above[id])
      pending.emplace_back(other, addresses[id] + distance);
  }
  return true;
}

void PairSearch::record(const Addresses &addresses) {
  best.height = 0;
  best.offsets.resize(addresses.size());
  best.bins.assign(addresses.size(), mainArena);
  for (auto [id, address] : llvm::enumerate(addresses)) {
    if (address < arenaStart) {
      std::tie(best.bins[id], best.offsets[id]) = lending.locate(address);
      continue;
    }
    best.offsets[id] = address - arenaStart;
    best.height =
        std::max(best.height, best.offsets[id] + model.blocks[id].extent);
  }
}

void PairSearch::branch(const Addresses &addresses) {
  // How far `upper` must rise to clear `lower`.
  auto rise = [&](const Piece *lower, const Piece *upper) {
    return (addresses[lower->block] + lower->end) -
           (addresses[upper->block] + upper->begin);
  };
  auto collision = llvm::find_if(pairs, [&](auto pair) {
    return rise(pair.first, pair.second) > 0 &&
           rise(pair.second, pair.first) > 0;
  });
  stepLimit.spend(20 + 2 * (collision - pairs.begin() + addresses.size()));
  if (collision == pairs.end())
    return record(addresses);

  auto [lower, upper] = *collision;
  if (rise(lower, upper) > rise(upper, lower))
    std::swap(lower, upper);
  for (int side = 0; side < 2 && !mustStop(); ++side, std::swap(lower, upper)) {
    for (auto [address, block] : llvm::zip_equal(addresses, model.blocks))
      if (address >= arenaStart &&
          address - arenaStart + block.extent >= best.height)
        return;
    Bytes distance = lower->end - upper->begin;
    above[lower->block].emplace_back(upper->block, distance);
    if (Addresses next = addresses;
        lift(next, upper->block, addresses[lower->block] + distance))
      branch(next);
    above[lower->block].pop_back();
  }
}

bool PairSearch::run() {
  Addresses addresses(model.blocks.size(), -1);
  for (BlockId id = 0; id < addresses.size(); ++id)
    if (!lift(addresses, id, 0))
      return !mustStop() && lending.isComplete;
  branch(addresses);
  return !mustStop() && lending.isComplete;
}

bool offsets::searchPairs(const Model &model, const Lending &lending,
                          Bytes goal, Placement &best, StepLimit &stepLimit) {
  return PairSearch(model, lending, goal, best, stepLimit).run();
}
