//===- Antichain.cpp - Buffers that streams keep alive at once ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Take any clock as a cut through the program. Of the buffers that are ready at
// the cut and not done at it, none precedes another. The search for a heavy cut
// moves one stream at a time to its best step.

#include "Planning/Offsets/Bounds.h"

#include "Planning/Offsets/RadixSort.h"
#include "llvm/ADT/STLExtras.h"

using namespace stow;
using namespace stow::offsets;

namespace {
class CutSearch {
public:
  CutSearch(const Footprints &footprints, std::vector<Piece> pieces)
      : footprints(footprints), pieces(std::move(pieces)),
        notReady(this->pieces.size()), notDone(this->pieces.size()) {}

  /// Climbs from the first cut at which all of `seeds` are ready.
  void climbFrom(llvm::ArrayRef<Piece> seeds);

  const Footprints &footprints;
  std::vector<Piece> pieces, heaviest;
  double heaviestWeight = 0;

private:
  void count(size_t stream, int sign);
  double moveToBestStep(size_t stream);

  std::vector<uint32_t> cut;
  /// For each piece, on how many streams it is not ready, or done, at the cut.
  std::vector<int32_t> notReady, notDone;
};
} // namespace

void CutSearch::count(size_t stream, int sign) {
  for (auto [index, piece] : llvm::enumerate(pieces)) {
    notReady[index] +=
        sign * (footprints.ready(piece.owner)[stream] > cut[stream]);
    notDone[index] +=
        sign * (footprints.done(piece.owner)[stream] > cut[stream]);
  }
}

double CutSearch::moveToBestStep(size_t stream) {
  count(stream, -1);
  std::vector<std::pair<uint32_t, Bytes>> changes;
  for (auto [index, piece] : llvm::enumerate(pieces)) {
    uint32_t ready = footprints.ready(piece.owner)[stream];
    uint32_t done = footprints.done(piece.owner)[stream];
    if (notReady[index] || (!notDone[index] && ready == done))
      continue;
    changes.emplace_back(ready, piece.size());
    if (!notDone[index])
      changes.emplace_back(done, -piece.size());
  }
  radixSort(changes, [](const auto &change) { return change.first; });
  double weight = 0, best = 0;
  for (auto [index, change] : llvm::enumerate(changes)) {
    weight += change.second;
    bool isLast =
        index + 1 == changes.size() || changes[index + 1].first != change.first;
    if (isLast && weight > best) {
      best = weight;
      cut[stream] = change.first;
    }
  }
  count(stream, +1);
  return best;
}

void CutSearch::climbFrom(llvm::ArrayRef<Piece> seeds) {
  cut.assign(footprints.numStreams(), 0);
  for (const Piece &seed : seeds)
    for (auto [step, ready] : llvm::zip(cut, footprints.ready(seed.owner)))
      step = std::max(step, ready);
  llvm::fill(notReady, 0);
  llvm::fill(notDone, 0);
  for (size_t stream = 0; stream < cut.size(); ++stream)
    count(stream, +1);

  double weight = 0, before = -1;
  for (int round = 0; round < 3 && weight > before; ++round) {
    before = weight;
    for (size_t stream = 0; stream < cut.size(); ++stream)
      weight = moveToBestStep(stream);
  }
  if (weight <= heaviestWeight)
    return;
  heaviestWeight = weight;
  heaviest.clear();
  for (auto [index, piece] : llvm::enumerate(pieces))
    if (!notReady[index] && notDone[index])
      heaviest.push_back(piece);
}

std::vector<Piece>
offsets::findHeavyAntichain(const Model &model,
                            llvm::ArrayRef<Piece> aliveAtPeak) {
  // The largest piece stands for a buffer, or for a whole union.
  const Footprints &footprints = *model.footprints;
  std::vector<Piece> pieces;
  llvm::DenseMap<BufferId, size_t> indexOfUnion;
  for (const Piece &piece : model.pieces) {
    if (footprints.hasAllowedOverlap(piece.owner))
      continue;
    auto [entry, isNew] = indexOfUnion.try_emplace(
        footprints.unionOf(piece.owner), pieces.size());
    if (isNew)
      pieces.push_back(piece);
    else if (piece.size() > pieces[entry->second].size())
      pieces[entry->second] = piece;
  }

  // A cut stays near its time, unless streams drift far apart. So climb within
  // stretches of time first, short and long, and then go on among all pieces.
  radixSort(pieces, [](const Piece &piece) { return piece.lower; });
  CutSearch search(footprints, pieces);
  search.climbFrom(aliveAtPeak);
  size_t count = pieces.size();
  for (size_t length = count, work = 0; length >= 32 && work < 16'000'000;
       length /= 4, work += 2 * count * footprints.numStreams()) {
    std::vector<Piece> heaviest;
    double heaviestWeight = 0;
    for (size_t first = 0; first + length <= count; first += length / 2) {
      CutSearch local(footprints, llvm::ArrayRef(pieces).slice(first, length));
      local.climbFrom(pieces[first + length / 2]);
      if (local.heaviestWeight > heaviestWeight) {
        heaviestWeight = local.heaviestWeight;
        heaviest = std::move(local.heaviest);
      }
    }
    search.climbFrom(heaviest);
  }
  for (size_t start = 0; count < 128 && start < count; ++start)
    search.climbFrom(pieces[start]);
  return search.heaviest;
}
