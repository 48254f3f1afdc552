//===- Bounds.cpp - Heights that no plan can beat -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Bounds.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

#include <map>

using namespace stow;
using namespace stow::offsets;
using llvm::ArrayRef;

/// Of each group that may overlap, only the largest member counts.
static llvm::DenseSet<BufferId> findUncounted(const Footprints &footprints) {
  llvm::DenseSet<BufferId> uncounted;
  for (ArrayRef<BufferId> group : footprints.problem.allowedOverlaps) {
    const BufferId *largest =
        llvm::max_element(group, [&](BufferId a, BufferId b) {
          return footprints.size(a) < footprints.size(b);
        });
    for (BufferId id : group)
      if (id != *largest)
        uncounted.insert(id);
  }
  return uncounted;
}

std::vector<Piece> offsets::exclusivePieces(const Model &model) {
  llvm::DenseSet<BufferId> uncounted = findUncounted(*model.footprints);
  std::vector<Piece> result, counted;
  result.reserve(model.pieces.size());
  for (BlockId id = 0; id < model.blocks.size(); ++id) {
    counted.clear();
    for (const Piece &piece : model.piecesOf(id))
      if (piece.length() && !uncounted.contains(piece.owner))
        counted.push_back(piece);
    if (counted.size() <= 1) {
      llvm::append_range(result, counted);
    } else if (auto disjoint = makeDisjoint(counted)) {
      llvm::append_range(result, *disjoint);
    } else {
      // Only the members of one union can overlap, so one of each is safe.
      llvm::DenseMap<BufferId, BufferId> chosen;
      for (const Piece &piece : counted)
        if (chosen
                .try_emplace(model.footprints->unionOf(piece.owner),
                             piece.owner)
                .first->second == piece.owner)
          result.push_back(piece);
    }
  }
  return result;
}

template <typename GetWeight>
static std::vector<Bytes>
sumBySection(ArrayRef<Piece> pieces, Section numSections, GetWeight getWeight) {
  std::vector<uint64_t> arriving(numSections + 1), leaving(numSections + 1);
  for (const Piece &piece : pieces) {
    uint64_t weight = getWeight(piece);
    arriving[piece.lower] = llvm::SaturatingAdd(arriving[piece.lower], weight);
    leaving[piece.upper] += weight;
  }
  std::vector<Bytes> loads(numSections);
  uint64_t load = 0;
  for (Section section = 0; section < numSections; ++section) {
    load = llvm::SaturatingAdd(load - leaving[section], arriving[section]);
    loads[section] = load > uint64_t(maxBytes) ? tooHigh : Bytes(load);
    if (loads[section] == tooHigh)
      break;
  }
  return loads;
}

std::vector<Bytes> offsets::sectionLoads(ArrayRef<Piece> pieces,
                                         Section numSections) {
  return sumBySection(pieces, numSections,
                      [](const Piece &piece) { return piece.size(); });
}

std::vector<Piece> offsets::piecesAliveIn(ArrayRef<Piece> pieces,
                                          Section section) {
  std::vector<Piece> alive;
  llvm::copy_if(pieces, std::back_inserter(alive), [&](const Piece &piece) {
    return piece.lower <= section && section < piece.upper;
  });
  return alive;
}

std::vector<BlockId> offsets::blocksBySize(std::vector<Piece> pieces) {
  llvm::sort(pieces, [](const Piece &a, const Piece &b) {
    return std::pair(a.size(), b.block) > std::pair(b.size(), a.block);
  });
  llvm::DenseSet<BlockId> seen;
  std::vector<BlockId> blocks;
  for (const Piece &piece : pieces)
    if (seen.insert(piece.block).second)
      blocks.push_back(piece.block);
  return blocks;
}

namespace {
/// Counts the cells of `width` bytes whose first byte a piece covers. For a
/// piece that always starts on a cell that is its size rounded up, and for any
/// other at least its size rounded down.
struct Grid {
  const Model &model;
  Bytes width;

  bool isOnGrid(const Piece &piece) const {
    const Block &block = model.blocks[piece.block];
    return width == 1 ||
           (block.isFixed() ? (block.fixedOffset + piece.begin) % width == 0
                            : block.alignment % width == 0 &&
                                  (block.residue + piece.begin) % width == 0);
  }

  Bytes weigh(const Piece &piece) const {
    return roundUp(piece.size() - (isOnGrid(piece) ? 0 : width - 1), width);
  }

  /// The least height of pieces that all conflict. The one on top need not fill
  /// its last cell.
  Bytes stack(ArrayRef<Piece> pieces) const {
    Bytes total = 0, unfilled = 0;
    for (const Piece &piece : pieces) {
      Bytes weight = weigh(piece);
      if (llvm::AddOverflow(total, weight, total))
        return tooHigh;
      if (weight)
        unfilled = std::max(unfilled, isOnGrid(piece) ? weight - piece.size()
                                                      : width - 1);
    }
    Bytes height = total - unfilled;
    if (width == 1)
      for (auto [begin, end] : model.reserved)
        if (begin < height && height <= maxBytes)
          height += std::min(end - begin, maxBytes - 1);
    return height > maxBytes ? tooHigh : height;
  }
};
} // namespace

/// One byte, and the alignments that most blocks have.
static std::vector<Bytes> chooseCellWidths(const Model &model) {
  std::map<Bytes, size_t> counts;
  for (const Block &block : model.blocks)
    if (block.alignment > 1)
      ++counts[block.alignment];
  std::vector<Bytes> widths = {1};
  for (; widths.size() < 4 && !counts.empty(); counts.erase(widths.back()))
    widths.push_back(llvm::max_element(counts, llvm::less_second())->first);
  return widths;
}

LowerBound offsets::findLowerBound(const Model &model) {
  LowerBound bound;
  for (auto [id, block] : llvm::enumerate(model.blocks)) {
    Bytes offset =
        block.isFixed() ? block.fixedOffset : model.nextAllowed(id, 0);
    Bytes top = offset == tooHigh ? tooHigh : offset + block.extent;
    if (top > bound.height) {
      bound.height = top;
      bound.witnesses.assign(1, id);
    }
  }

  std::vector<Bytes> widths = chooseCellWidths(model);
  auto consider = [&](ArrayRef<Piece> clique) {
    Bytes height = 0;
    for (Bytes width : widths)
      height = std::max(height, Grid{model, width}.stack(clique));
    if (height > bound.height)
      bound = {height, blocksBySize(clique)};
  };

  std::vector<Piece> pieces = exclusivePieces(model), alive;
  for (Bytes width : widths) {
    Grid grid = {model, width};
    std::vector<Bytes> loads =
        sumBySection(pieces, model.numSections,
                     [&](const Piece &piece) { return grid.weigh(piece); });
    // Equal peaks differ in how much of the last cell may stay unfilled.
    auto peak = llvm::max_element(loads);
    for (int tries = width == 1 ? 1 : 4; tries-- && peak != loads.end();
         peak = std::find(peak + 1, loads.end(), *peak)) {
      alive = piecesAliveIn(pieces, peak - loads.begin());
      consider(alive);
    }
  }
  if (model.numStreams() && bound.height != tooHigh)
    consider(findHeavyAntichain(model, alive));
  return bound;
}
