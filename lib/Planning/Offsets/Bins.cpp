//===- Bins.cpp - Moves blocks out of the main arena ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Bins.h"

#include "Planning/LoadProfile.h"
#include "Planning/Offsets/Occupancy.h"
#include "Planning/Offsets/Orders.h"
#include "Planning/Offsets/RadixSort.h"
#include "Planning/Offsets/Random.h"
#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <numeric>
#include <queue>

using namespace stow;
using namespace stow::offsets;
using llvm::ArrayRef;

Lending::Lending(const Model &model, ArrayRef<Bin> bins) : model(model) {
  if (bins.empty())
    return;
  std::vector<BinId> order(bins.size());
  std::iota(order.begin(), order.end(), 0);
  radixSort(order, [&](BinId bin) { return bins[bin].freeUntil; });
  for (BinId bin : order) {
    Bytes begin = roundUp(end(), bins[bin].alignment);
    if (bins[bin].size < maxBytes - 2 * maxAlignment - begin)
      loans.push_back({bin, begin, begin + bins[bin].size});
    else
      isComplete = false;
  }
  for (BlockId id = 0; id < model.blocks.size(); ++id) {
    bool borrows = llvm::any_of(llvm::reverse(loans), [&](const Loan &loan) {
      return accepts(loan, id);
    });
    (borrows ? borrowers : residents).push_back(id);
  }
}

bool Lending::accepts(const Loan &loan, BlockId id) const {
  const Block &block = model.blocks[id];
  const Bin &bin = model.footprints->problem.bins[loan.bin];
  if (block.extent > bin.size - block.residue ||
      block.firstUse < bin.freeFrom || block.lastUse > bin.freeUntil ||
      block.isFixed() || bin.alignment % block.alignment)
    return false;
  return !model.numStreams() || isAtMost(model.doneClockOf(id), bin.ready);
}

std::pair<BinId, Bytes> Lending::locate(Bytes address) const {
  const Loan &loan = *llvm::partition_point(
      loans, [&](const Loan &loan) { return loan.end < address; });
  return {loan.bin, address - loan.begin};
}

/// Of pieces that are alive together, those that demand at least some amount,
/// of time or of size, can use only the bins that offer as much. Returns how
/// many of their bytes those bins cannot hold, for the worst amount.
static Bytes findShortfall(const Lending &lending, ArrayRef<Piece> alive,
                           int64_t Block::*demand, int64_t Bin::*offer) {
  const Model &model = lending.model;
  std::vector<std::pair<int64_t, Bytes>> changes;
  for (const Piece &piece : alive)
    changes.emplace_back(model.blocks[piece.block].*demand, piece.size());
  for (const Bin &bin : model.footprints->problem.bins)
    changes.emplace_back(bin.*offer, -bin.size);
  // The sort is stable, so in reverse a bin precedes pieces of equal demand.
  radixSort(changes, [](const auto &change) { return change.first; });
  Bytes shortfall = 0, worst = 0;
  for (auto [amount, bytes] : llvm::reverse(changes))
    worst = std::max(worst, shortfall += bytes);
  return worst;
}

LowerBound Lending::findLowerBound() const {
  if (!isComplete)
    return {};
  LowerBound bound = offsets::findLowerBound(model.restrictedTo(residents));
  for (BlockId &id : bound.witnesses)
    id = residents[id];

  // A borrower can use only the bins that stay free until its last use.
  std::vector<Bytes> roomFrom(loans.size() + 1);
  for (size_t i = loans.size(); i-- > 0;)
    roomFrom[i] = roomFrom[i + 1] + loans[i].end - loans[i].begin;
  std::vector<Piece> pieces = exclusivePieces(model), borrowing;
  llvm::copy_if(pieces, std::back_inserter(borrowing), [&](const Piece &piece) {
    return llvm::binary_search(borrowers, piece.block);
  });
  radixSort(borrowing, [](const Piece &piece) { return piece.lower; });

  // The room that each borrower could reach, and its last section.
  std::priority_queue<std::pair<Bytes, Section>> alive;
  auto next = borrowing.begin();
  std::optional<Section> worst;
  std::vector<Bytes> loads = sectionLoads(pieces, model.numSections);
  for (Section section = 0; section < model.numSections; ++section) {
    for (; next != borrowing.end() && next->lower == section; ++next) {
      auto first = llvm::partition_point(loans, [&](const Loan &loan) {
        return model.footprints->problem.bins[loan.bin].freeUntil <
               model.blocks[next->block].lastUse;
      });
      alive.emplace(roomFrom[first - loans.begin()], next->upper);
    }
    while (!alive.empty() && alive.top().second <= section)
      alive.pop();
    Bytes staying = loads[section] - (alive.empty() ? 0 : alive.top().first);
    if (staying > bound.height) {
      bound.height = staying;
      worst = section;
    }
  }
  Section peak = llvm::max_element(loads) - loads.begin();
  if (worst)
    bound.witnesses = blocksBySize(piecesAliveIn(pieces, *worst));
  for (Section section : {peak, worst.value_or(peak)}) {
    std::vector<Piece> clique = piecesAliveIn(pieces, section);
    Bytes staying =
        std::max(findShortfall(*this, clique, &Block::lastUse, &Bin::freeUntil),
                 findShortfall(*this, clique, &Block::extent, &Bin::size));
    if (staying > bound.height)
      bound = {staying, blocksBySize(std::move(clique))};
  }
  return bound;
}

namespace {
/// One greedy way to fill the bins.
struct Tactics {
  /// Blocks go first while they are alive where the load exceeds this.
  Bytes urgentAbove;
  /// Blocks go by size times their duration to the power of half this.
  unsigned durationWeight;
  unsigned noisePercent;
  /// Take the bin that ends soonest, rather than the tightest hole.
  bool sparesLateBins;
};

class Lender {
public:
  Lender(const Lending &lending, StepLimit &stepLimit);

  /// Returns the load that stays, and an address or -1 for each borrower.
  std::pair<Bytes, std::vector<Bytes>> attempt(Tactics tactics, Random &random);

  Bytes fullLoad() const { return loads.peak(); }

private:
  Bytes findHole(Occupancy &occupancy, BlockId id, bool sparesLateBins);

  const Lending &lending;
  StepLimit &stepLimit;
  Model borrowers;
  PieceTree tree;
  /// In the sections of the whole model, and in the order of their blocks.
  std::vector<Piece> pieces;
  LoadProfile loads;
};
} // namespace

static Model modelOfBorrowers(const Lending &lending) {
  Model model = lending.model.restrictedTo(lending.borrowers);
  model.reserved.clear();
  return model;
}

Lender::Lender(const Lending &lending, StepLimit &stepLimit)
    : lending(lending), stepLimit(stepLimit),
      borrowers(modelOfBorrowers(lending)), tree(borrowers),
      pieces(exclusivePieces(lending.model)),
      loads(sectionLoads(pieces, lending.model.numSections)) {}

Bytes Lender::findHole(Occupancy &occupancy, BlockId id, bool sparesLateBins) {
  const Block &block = borrowers.blocks[id];
  ArrayRef<AddressRange> blocked = occupancy.blockedOffsets(id, 0);
  stepLimit.spend(2 * (blocked.size() + lending.loans.size()));
  Bytes best = -1, leastSlack = tooHigh;
  for (const Lending::Loan &loan : lending.loans) {
    if (!lending.accepts(loan, lending.borrowers[id]))
      continue;
    Bytes last = loan.end - block.extent;
    for (Bytes from = loan.begin; from <= last; from = blocked.front().end) {
      while (!blocked.empty() && blocked.front().end <= from)
        blocked = blocked.drop_front();
      Bytes address = block.align(from);
      Bytes slack =
          (blocked.empty() ? last : std::min(last, blocked.front().begin - 1)) -
          address;
      if (0 <= slack && slack < leastSlack) {
        leastSlack = slack;
        best = address;
      }
      if (blocked.empty())
        break;
    }
    if (best >= 0 && sparesLateBins)
      break;
  }
  return best;
}

std::pair<Bytes, std::vector<Bytes>> Lender::attempt(Tactics tactics,
                                                     Random &random) {
  std::vector<BlockId> order = sortBlocks(borrowers, [&](BlockId id) {
    const Block &block = borrowers.blocks[id];
    double key =
        block.extent * (100.0 + random.below(tactics.noisePercent + 1));
    for (unsigned i = 0; i < tactics.durationWeight; ++i)
      key *= std::sqrt(block.duration);
    return std::pair(-key, -block.duration);
  });
  LoadProfile staying = loads;
  Occupancy occupancy(tree, stepLimit);
  std::vector<Bytes> addresses(order.size(), -1);
  std::vector<bool> isTried(order.size());
  for (Bytes threshold : {tactics.urgentAbove, Bytes(-1)}) {
    for (BlockId id : order) {
      auto own = llvm::make_range(std::equal_range(
          pieces.begin(), pieces.end(),
          Piece{0, 0, 0, 0, 0, lending.borrowers[id]},
          [](const Piece &a, const Piece &b) { return a.block < b.block; }));
      auto isUrgent = [&](const Piece &piece) {
        return staying.peak(piece.lower, piece.upper) > threshold;
      };
      stepLimit.spend(100);
      if (isTried[id] || (threshold >= 0 && llvm::none_of(own, isUrgent)) ||
          stepLimit.isSpent())
        continue;
      isTried[id] = true;
      addresses[id] = findHole(occupancy, id, tactics.sparesLateBins);
      if (addresses[id] < 0)
        continue;
      occupancy.place(id, addresses[id]);
      for (const Piece &piece : own)
        staying.add(piece.lower, piece.upper, -piece.size());
    }
  }
  return {staying.peak(), std::move(addresses)};
}

Placement Lending::lend(Bytes goal, uint64_t seed, StepLimit &stepLimit) const {
  Lender lender(*this, stepLimit);
  Random random(seed);
  std::pair<Bytes, std::vector<Bytes>> best = {tooHigh, {}};
  for (unsigned round = 0, stale = 0;
       !round || (best.first > goal && stale < 48 && !stepLimit.isSpent());
       ++round, ++stale) {
    // Each attempt aims a little below the best so far, or at the goal.
    Bytes reached = std::min(best.first, lender.fullLoad());
    Bytes gain =
        round < 2 ? reached - goal : (reached - goal) >> random.below(6);
    Tactics tactics = {reached - std::max<Bytes>(gain, 1),
                       round < 2 ? 0 : unsigned(random.below(3)),
                       round < 6 ? 0 : 30 * unsigned(random.below(3)),
                       round % 2 == 0};
    if (auto next = lender.attempt(tactics, random); next.first < best.first) {
      best = std::move(next);
      stale = 0;
    }
  }

  Placement placement;
  placement.offsets.resize(model.blocks.size());
  placement.bins.assign(model.blocks.size(), mainArena);
  for (auto [id, address] : llvm::zip_equal(borrowers, best.second))
    if (address >= 0)
      std::tie(placement.bins[id], placement.offsets[id]) = locate(address);
  return placement;
}
