//===- Repair.cpp - Repacks what sticks out above a target ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Repair.h"

#include "Planning/Offsets/RadixSort.h"
#include "Planning/Offsets/Random.h"
#include "llvm/ADT/STLExtras.h"

#include <numeric>

using namespace stow;
using namespace stow::offsets;
using Hull = Repairer::Hull;

/// A window may hold this many pairs of an item and one of its sections.
static constexpr int64_t maxWindowCells = 16'000'000;

/// The largest unit in which a packing with no needless gap can be counted.
static Bytes findUnit(const Model &model) {
  Bytes granule = model.granule(), unit = 0;
  auto include = [&](Bytes bytes) {
    unit = std::gcd(unit, roundUp(bytes, granule));
  };
  for (const Piece &piece : model.pieces) {
    const Block &block = model.blocks[piece.block];
    for (Bytes bytes : {piece.begin, piece.end, block.extent, block.residue})
      include(bytes);
    include(block.isFixed()              ? block.fixedOffset
            : block.alignment == granule ? 0
                                         : block.alignment);
  }
  for (auto [begin, end] : model.reserved) {
    include(begin - begin % granule);
    include(end);
  }
  return 0 < unit && unit <= maxBytes / 2 ? unit : granule;
}

Repairer::Repairer(const Model &model) : model(model), unit(findUnit(model)) {
  const Problem &problem = model.footprints->problem;
  for (auto [id, block] : llvm::enumerate(model.blocks)) {
    Hull hull = {BlockId(id), model.numSections, 0,
                 !block.isFixed() && !block.residue, model.isPlain(id)};
    for (PieceId index = block.firstPiece; index < block.endPiece; ++index) {
      const Piece &piece = model.pieces[index];
      hull.isMovable &= !model.rivals.contains(index);
      if (piece.length()) {
        hull.lower = std::min(hull.lower, piece.lower);
        hull.upper = std::max(hull.upper, piece.upper);
      }
    }
    if (hull.lower >= hull.upper)
      continue;
    hulls.push_back(hull);
    isExact &= hull.isPlain ||
               (block.isFixed() &&
                (model.piecesOf(id).size() == 1 || problem.unions.empty()));
  }
  radixSort(hulls, [](const Hull &hull) { return hull.lower; });
  isExact &= problem.allowedOverlaps.empty() && model.rivals.empty() &&
             llvm::all_of(model.reserved, [&](AddressRange range) {
               return range.begin % unit == 0;
             });
}

Bytes Repairer::nextHeightAbove(Bytes target) const {
  Bytes step = unit;
  for (const Block &block : model.blocks)
    step = std::min(step, 1 + llvm::mod(block.extent - target - 1, unit));
  return target + step;
}

namespace {
/// What lies above `cut` in the sections [lower, upper).
struct Window {
  Section lower, upper;
  Bytes cut;
  std::vector<const Hull *> hulls;
};

class Repair {
public:
  Repair(const Repairer &repairer, Bytes target, Packing &packing,
         uint64_t seed, StepLimit &stepLimit)
      : repairer(repairer), model(repairer.model), unit(repairer.unit),
        target(target), offsets(packing.offsets), seed(seed), random(seed),
        stepLimit(stepLimit) {}

  Verdict run();

private:
  Bytes topOf(const Hull &hull) const {
    return offsets[hull.block] + model.blocks[hull.block].extent;
  }
  bool sticksOut(const Hull &hull) const { return topOf(hull) > target; }
  bool isDone() const {
    return llvm::none_of(repairer.hulls,
                         [&](const Hull &hull) { return sticksOut(hull); });
  }

  std::vector<Window> shallowWindows(size_t count) const;
  std::vector<Window> narrowWindows(Section margin) const;
  void repackAll(const std::vector<Window> &windows, int64_t steps);
  Verdict repack(const Window &window, int64_t steps);
  bool addObstacles(const Window &window, std::vector<Piece> obstacles,
                    std::vector<Item> &items) const;

  const Repairer &repairer;
  const Model &model;
  Bytes unit, target;
  std::vector<Bytes> &offsets;
  uint64_t seed;
  Random random;
  StepLimit &stepLimit;
};
} // namespace

/// Cuts below the `count` highest blocks. Above the cut, time falls into parts
/// that no block connects.
std::vector<Window> Repair::shallowWindows(size_t count) const {
  std::vector<Bytes> starts;
  Bytes cut = tooHigh;
  for (const Hull &hull : repairer.hulls) {
    starts.push_back(offsets[hull.block]);
    if (sticksOut(hull))
      cut = std::min(cut, starts.back());
  }
  std::nth_element(starts.begin(), starts.end() - count, starts.end());
  cut = std::min(cut, *(starts.end() - count));

  std::vector<Window> windows;
  for (const Hull &hull : repairer.hulls) {
    if (topOf(hull) <= cut)
      continue;
    if (windows.empty() || windows.back().upper <= hull.lower)
      windows.push_back({hull.lower, hull.upper, cut, {}});
    windows.back().upper = std::max(windows.back().upper, hull.upper);
    windows.back().hulls.push_back(&hull);
  }
  llvm::erase_if(windows, [&](const Window &window) {
    return llvm::none_of(window.hulls,
                         [&](const Hull *hull) { return sticksOut(*hull); });
  });
  return windows;
}

/// The full height, within `margin` sections of the blocks that stick out.
std::vector<Window> Repair::narrowWindows(Section margin) const {
  std::vector<Window> windows;
  for (const Hull &hull : repairer.hulls) {
    if (!sticksOut(hull))
      continue;
    Section lower = hull.lower - std::min(hull.lower, margin);
    Section upper = std::min(hull.upper + margin, model.numSections);
    // Margins give way to each other, so that windows stay small.
    if (!windows.empty() && windows.back().upper <= hull.lower)
      lower = std::max(lower, windows.back().upper);
    if (windows.empty() || windows.back().upper <= lower)
      windows.push_back({lower, upper, 0, {}});
    else if (hull.upper > windows.back().upper)
      windows.back().upper = upper;
  }
  auto first = windows.begin();
  for (const Hull &hull : repairer.hulls) {
    while (first != windows.end() && first->upper <= hull.lower)
      ++first;
    for (auto next = first; next != windows.end() && next->lower < hull.upper;
         ++next) {
      next->hulls.push_back(&hull);
      stepLimit.spend(4);
    }
    if (stepLimit.isSpent())
      return {};
  }
  return windows;
}

/// Adds, as items that cannot move, what of `obstacles` lies in the window.
bool Repair::addObstacles(const Window &window, std::vector<Piece> obstacles,
                          std::vector<Item> &items) const {
  for (auto [begin, end] : model.reserved)
    obstacles.push_back({window.lower, window.upper, begin, end});
  for (Piece &piece : obstacles) {
    piece.lower = std::max(piece.lower, window.lower);
    piece.upper = std::min(piece.upper, window.upper);
    piece.begin = std::max(piece.begin, window.cut) / unit;
    piece.end = roundUp(std::min(piece.end, target), unit) / unit;
  }
  llvm::erase_if(obstacles, [](const Piece &piece) {
    return piece.lower >= piece.upper || piece.begin >= piece.end;
  });
  if (!model.footprints->problem.allowedOverlaps.empty()) {
    std::optional<std::vector<Piece>> disjoint = makeDisjoint(obstacles);
    if (!disjoint)
      return false;
    obstacles = std::move(*disjoint);
  }
  for (const Piece &piece : obstacles)
    items.push_back({piece.lower - window.lower, piece.upper - window.lower,
                     piece.size(), 1, piece.begin, piece.begin});
  return true;
}

Verdict Repair::repack(const Window &window, int64_t steps) {
  bool movesOddShapes = random.below(2);
  std::vector<Item> items;
  std::vector<BlockId> moving;
  std::vector<Piece> obstacles;
  stepLimit.spend(20 * window.hulls.size());
  for (const Hull *hull : window.hulls) {
    const Block &block = model.blocks[hull->block];
    Bytes offset = offsets[hull->block];
    if (hull->isMovable && offset >= window.cut &&
        window.lower <= hull->lower && hull->upper <= window.upper &&
        (hull->isPlain || movesOddShapes || sticksOut(*hull))) {
      moving.push_back(hull->block);
      items.push_back({hull->lower - window.lower, hull->upper - window.lower,
                       roundUp(block.extent, unit) / unit,
                       std::max<Bytes>(block.alignment / unit, 1),
                       roundUp(window.cut, unit) / unit,
                       (target - block.extent) / unit});
      continue;
    }
    if (sticksOut(*hull))
      return Verdict::Unknown;
    for (Piece piece : model.piecesOf(hull->block)) {
      piece.begin += offset;
      piece.end += offset;
      obstacles.push_back(piece);
    }
  }
  if (!addObstacles(window, std::move(obstacles), items))
    return Verdict::Unknown;

  int64_t cells = 0;
  Bytes totalSize = 0;
  for (const Item &item : items) {
    cells += item.upper - item.lower;
    if (llvm::AddOverflow(totalSize, item.size, totalSize))
      return Verdict::Unknown;
  }
  // Skip a search whose steps would run out before it has placed every item.
  Section numSections = window.upper - window.lower;
  StepLimit share = stepLimit.part(steps);
  if (cells > maxWindowCells ||
      10 * cells + int64_t(items.size()) * numSections > share.left())
    return Verdict::Unknown;

  std::vector<Bytes> found;
  Verdict verdict = searchSkyline(items, numSections,
                                  random.next() << 1 | seed % 2, share, found);
  stepLimit.spend(share.spent());
  if (verdict == Verdict::Fits)
    for (auto [id, offset] : llvm::zip(moving, found))
      offsets[id] = offset * unit;
  return verdict;
}

void Repair::repackAll(const std::vector<Window> &windows, int64_t steps) {
  stepLimit.spend(20 * repairer.hulls.size());
  for (const Window &window : windows)
    if (!stepLimit.isSpent())
      repack(window, 2 * steps / (windows.size() + 1));
}

Verdict Repair::run() {
  size_t count = repairer.hulls.size();
  for (size_t size = 32 + random.below(32); size * 4 < count; size *= 2) {
    if (isDone() || stepLimit.isSpent())
      break;
    repackAll(shallowWindows(size), stepLimit.left() / 8);
    repackAll(narrowWindows(size / 4), stepLimit.left() / 8);
  }
  for (const Window &window :
       isDone() ? std::vector<Window>() : shallowWindows(count)) {
    // A proof must cover the addresses below the lowest block, too.
    Window whole = window;
    whole.cut = 0;
    if (repack(whole, stepLimit.left()) == Verdict::CannotFit &&
        repairer.isExact)
      return Verdict::CannotFit;
  }
  return isDone() ? Verdict::Fits : Verdict::Unknown;
}

Verdict Repairer::lowerTo(Bytes target, Packing &packing, uint64_t seed,
                          StepLimit &stepLimit) const {
  Verdict verdict = Repair(*this, target, packing, seed, stepLimit).run();
  packing.height = model.heightOf(packing.offsets);
  return verdict == Verdict::Fits && packing.height > target ? Verdict::Unknown
                                                             : verdict;
}
