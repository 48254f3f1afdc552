//===- SkylineSearch.cpp - Exact search for rectangles --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The search picks a section in a valley of the skyline, and branches on which
// item covers it at the floor, if any. It may pick any valley, so it goes where
// the choices are few and dead ends have been many. A dead end names the
// sections that cause it, and moves elsewhere are undone without a second try.
//
// Give each item a weight that grows with its length and then with its score.
// If there is a packing, one of them has the least weighted moment of area.
// The search passes over packings that cannot be that one:
//  - an item could fall, or could move into wasted space below it;
//  - two items with one lifetime lie on each other, the lower score below;
//  - of two equal items, the later one is lower;
//  - an item spans all that waits above a flat floor, and is not on that floor.

#include "Planning/Offsets/SkylineSearch.h"

#include "Planning/Offsets/Random.h"
#include "Planning/Offsets/Skyline.h"
#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace stow;
using namespace stow::offsets;

namespace {
/// A flat stretch of floor between higher ones.
struct Valley {
  SectionRange range;
  /// With the neighbours that waiting items reach.
  SectionRange surroundings;
  /// The floor, and the lower of the neighbours' floors.
  Bytes floor, rim;
};

/// The ways to cover `target` at the floor: each of some items, then waste.
struct Choice {
  SectionRange target;
  /// The sections on which the failures of the options so far depend.
  SectionRange reason;
  Bytes floor = 0;
  /// `tooHigh` when waste is not, or no longer, an option.
  Bytes wasteUpTo = tooHigh;
  /// Indices into `SkylineSearch::options`.
  size_t firstOption = 0, nextOption = 0, endOption = 0;

  bool isExhausted() const {
    return nextOption == endOption && wasteUpTo == tooHigh;
  }
};

class SkylineSearch {
public:
  SkylineSearch(llvm::ArrayRef<Item> items, Section numSections, uint64_t seed,
                StepLimit &stepLimit);

  Verdict run(std::vector<Bytes> &offsets);

private:
  void chooseTactics(bool isPlain);
  bool isCandidate(ItemId id, Bytes floor) const;
  void offer(const Valley &valley, SectionRange target, Bytes wasteUpTo,
             double cost);
  std::optional<DeadEnd> examine(const Valley &valley);
  std::optional<DeadEnd> examineSections(const Valley &valley, Bytes rim,
                                         Bytes leastWaste);
  std::optional<DeadEnd> examineValleys();
  void openChoice();
  std::optional<DeadEnd> takeNextOption();
  bool backjump(SectionRange reason);
  Verdict descend(int64_t maxDeadEnds);

  Skyline skyline;
  const std::vector<Item> &items;
  StepLimit &stepLimit;
  Random random;
  uint64_t seed;
  /// Whether the item before is interchangeable with this one.
  std::vector<uint8_t> followsTwin;
  /// Grows with each dead end in the section, and fades with each restart.
  std::vector<double> trouble;

  // The tactics of the current descent.
  std::vector<double> scores;
  double snugBonus = 1;
  bool goesByLeastSlack = false;

  std::vector<Choice> choices;
  std::vector<ItemId> options;

  // What `examineValleys` finds.
  Choice cheapest;
  double cheapestCost = 0;
  std::vector<ItemId> candidates;
  /// How many more candidates a section has than the one before.
  std::vector<int32_t> candidateChanges;
};
} // namespace

SkylineSearch::SkylineSearch(llvm::ArrayRef<Item> input, Section numSections,
                             uint64_t seed, StepLimit &stepLimit)
    : skyline(input, numSections, stepLimit), items(skyline.items),
      stepLimit(stepLimit), random(seed), seed(seed), followsTwin(input.size()),
      trouble(numSections, 1), scores(input.size()),
      candidateChanges(numSections + 1) {
  for (ItemId id = 1; id < items.size(); ++id)
    followsTwin[id] = skyline.isFree[id - 1] && skyline.isFree[id] &&
                      items[id - 1].lower == items[id].lower &&
                      items[id - 1].upper == items[id].upper &&
                      items[id - 1].size == items[id].size;
}

/// No order of the items suits every problem, so each descent draws its own.
void SkylineSearch::chooseTactics(bool isPlain) {
  enum Style { ByLength, ByLengthAndSize, ByArea, ByTrouble, NumStyles };
  auto style = isPlain ? ByLength : Style(random.below(NumStyles));
  snugBonus = isPlain ? 3 : 2 << random.below(3);
  goesByLeastSlack = isPlain ? seed % 2 == 0 : random.below(8) == 0;

  std::vector<double> troubleBefore = {0};
  for (double amount : trouble)
    troubleBefore.push_back(troubleBefore.back() + amount);
  for (auto [id, item] : llvm::enumerate(items)) {
    double length = item.upper - item.lower, size = item.size;
    double byStyle[] = {length + size / skyline.capacity,
                        length * std::sqrt(size), length * size,
                        troubleBefore[item.upper] - troubleBefore[item.lower]};
    double noise = isPlain ? 1 : (3000 + random.below(1000));
    scores[id] = followsTwin[id] ? scores[id - 1] : byStyle[style] * noise;
  }
  stepLimit.spend(10 * items.size());
}

bool SkylineSearch::isCandidate(ItemId id, Bytes floor) const {
  if (skyline.landing[id] != floor ||
      (followsTwin[id] && !skyline.isPlaced(id - 1)))
    return false;
  ItemId under = skyline.lastPlaced[items[id].lower];
  bool couldSwap = under != noItem && items[under].upper == items[id].upper &&
                   skyline.isFree[id] && skyline.isFree[under] &&
                   skyline.landing[under] + items[under].size == floor;
  return !couldSwap ||
         std::pair(scores[under], id) > std::pair(scores[id], under);
}

void SkylineSearch::offer(const Valley &valley, SectionRange target,
                          Bytes wasteUpTo, double cost) {
  if (cost >= cheapestCost)
    return;
  cheapestCost = cost;
  cheapest = {target, valley.surroundings, valley.floor, wasteUpTo};
}

std::optional<DeadEnd> SkylineSearch::examine(const Valley &valley) {
  Section lower = valley.range.lower, upper = valley.range.upper;
  // Unless it lies on a candidate, an item lies no lower than this.
  Bytes rim = valley.rim;
  Bytes lowestTop = tooHigh, lowestCandidateTop = tooHigh;
  ItemId spanning = noItem;
  bool allAreFree = true;
  size_t firstCandidate = candidates.size();
  std::fill_n(&candidateChanges[lower], upper - lower, 0);
  ItemId begin = skyline.firstFrom[lower], end = skyline.firstFrom[upper];
  stepLimit.spend(2 * (end - begin) + 2 * (upper - lower));
  for (ItemId id = begin; id < end; ++id) {
    const Item &item = items[id];
    if (skyline.isPlaced(id) || item.upper > upper)
      continue;
    allAreFree &= skyline.isFree[id];
    if (skyline.low[id] > valley.floor) {
      rim = std::min(rim, skyline.low[id]);
      continue;
    }
    lowestTop = std::min(lowestTop, valley.floor + item.size);
    if (item.lower == lower && item.upper == upper &&
        (spanning == noItem || scores[id] > scores[spanning]))
      spanning = id;
    if (!isCandidate(id, valley.floor))
      continue;
    candidates.push_back(id);
    lowestCandidateTop = std::min(lowestCandidateTop, valley.floor + item.size);
    ++candidateChanges[item.lower];
    --candidateChanges[item.upper];
  }

  auto deadEnd = [&] {
    return DeadEnd{valley.surroundings,
                   Section(lower + random.below(upper - lower))};
  };
  if (candidates.size() == firstCandidate) {
    if (lowestTop <= rim)
      return deadEnd();
    offer(valley, valley.range, rim, 0);
    return std::nullopt;
  }
  if (spanning != noItem && allAreFree && valley.rim == tooHigh) {
    if (!isCandidate(spanning, valley.floor))
      return deadEnd();
    candidates.assign(1, spanning);
    offer(valley, valley.range, tooHigh, 0);
    return std::nullopt;
  }
  return examineSections(valley, rim, std::min(rim, lowestCandidateTop));
}

std::optional<DeadEnd> SkylineSearch::examineSections(const Valley &valley,
                                                      Bytes rim,
                                                      Bytes leastWaste) {
  int32_t numCandidates = 0;
  for (Section section = valley.range.lower; section < valley.range.upper;
       ++section) {
    numCandidates += candidateChanges[section];
    Bytes highestFloor = skyline.capacity - skyline.rest[section];
    int32_t numOptions = numCandidates + (leastWaste <= highestFloor);
    if (!numOptions)
      return DeadEnd{valley.surroundings, section};
    if (!numCandidates)
      continue;
    double cost = goesByLeastSlack ? double(highestFloor - valley.floor) +
                                         skyline.capacity / 1e5
                                   : numOptions;
    if (numOptions == 1)
      cost = 1e-100;
    if (cost < cheapestCost * trouble[section])
      offer(valley, {section, section + 1}, rim, cost / trouble[section]);
  }
  return std::nullopt;
}

/// Finds the cheapest choice. Its cost is infinite when no item is waiting.
std::optional<DeadEnd> SkylineSearch::examineValleys() {
  cheapestCost = HUGE_VAL;
  candidates.clear();
  Section lower = 0;
  for (Section upper; lower < skyline.numSections && cheapestCost > 0;
       lower = upper) {
    Bytes floor = skyline.floors[lower];
    for (upper = lower + 1; skyline.floorAfter(upper - 1) == floor;)
      ++upper;
    Bytes left = skyline.floorBefore(lower);
    Bytes right = skyline.floorAfter(upper - 1);
    if (!skyline.rest[lower] || left < floor || right < floor)
      continue;
    SectionRange surroundings = {lower - (left != tooHigh),
                                 upper + (right != tooHigh)};
    if (std::optional<DeadEnd> deadEnd = examine(
            {{lower, upper}, surroundings, floor, std::min(left, right)}))
      return deadEnd;
  }
  stepLimit.spend(50 + lower);
  return std::nullopt;
}

void SkylineSearch::openChoice() {
  Choice &choice = choices.emplace_back(cheapest);
  choice.firstOption = choice.nextOption = options.size();
  for (ItemId id : candidates) {
    if (skyline.rangeOf(id).meets(choice.target))
      options.push_back(id);
    else if (skyline.rangeOf(id).meets(choice.reason))
      choice.wasteUpTo =
          std::min(choice.wasteUpTo, choice.floor + items[id].size);
  }
  choice.endOption = options.size();
  Bytes highestFloor = skyline.capacity - skyline.rest[choice.target.lower];
  if (choice.endOption > choice.firstOption && choice.wasteUpTo > highestFloor)
    choice.wasteUpTo = tooHigh;
}

std::optional<DeadEnd> SkylineSearch::takeNextOption() {
  Choice &choice = choices.back();
  if (choice.nextOption == choice.endOption)
    return skyline.waste(choice.target,
                         std::exchange(choice.wasteUpTo, tooHigh));

  // An item that touches a wall, or ends level with one, keeps the floor
  // simple.
  ItemId *best = nullptr;
  double bestScore = -1;
  for (size_t i = choice.nextOption; i < choice.endOption; ++i) {
    const Item &item = items[options[i]];
    double score = scores[options[i]];
    for (Bytes beside : {skyline.floorBefore(item.lower),
                         skyline.floorAfter(item.upper - 1)}) {
      score *= beside > choice.floor ? snugBonus : 1;
      score *= beside == choice.floor + item.size ? snugBonus : 1;
    }
    if (score > bestScore) {
      bestScore = score;
      best = &options[i];
    }
  }
  stepLimit.spend(4 * (choice.endOption - choice.nextOption));
  std::swap(*best, options[choice.nextOption]);
  return skyline.place(options[choice.nextOption++]);
}

/// Undoes moves up to the last choice that bears on the dead end and has
/// another option. Returns false if there is none.
bool SkylineSearch::backjump(SectionRange reason) {
  for (; !choices.empty(); choices.pop_back()) {
    Choice &choice = choices.back();
    if (skyline.undo().meets(reason)) {
      choice.reason.include(reason);
      if (!choice.isExhausted())
        return true;
      reason = choice.reason;
    }
    options.resize(choice.firstOption);
  }
  return false;
}

Verdict SkylineSearch::descend(int64_t maxDeadEnds) {
  while (maxDeadEnds > 0 && !stepLimit.isSpent()) {
    std::optional<DeadEnd> deadEnd = examineValleys();
    if (!deadEnd) {
      if (cheapestCost == HUGE_VAL)
        return Verdict::Fits;
      openChoice();
      deadEnd = takeNextOption();
    }
    for (; deadEnd; deadEnd = takeNextOption(), --maxDeadEnds) {
      ++trouble[deadEnd->section];
      if (!backjump(deadEnd->reason))
        return Verdict::CannotFit;
    }
  }
  backjump(/*reason=*/{});
  return Verdict::Unknown;
}

/// Luby's restart lengths: 1, 1, 2, 1, 1, 2, 4, ... from index 1 on.
static int64_t restartLength(uint64_t index) {
  while (!llvm::isPowerOf2_64(index + 1))
    index -= llvm::bit_floor(index) - 1;
  return (index + 1) / 2;
}

Verdict SkylineSearch::run(std::vector<Bytes> &offsets) {
  if (!skyline.isPromising())
    return Verdict::CannotFit;
  Verdict verdict = Verdict::Unknown;
  int64_t unit = std::max<int64_t>(100, items.size() / 4);
  for (uint64_t restart = 1;
       verdict == Verdict::Unknown && !stepLimit.isSpent(); ++restart) {
    chooseTactics(/*isPlain=*/restart == 1);
    verdict = descend(unit * restartLength(restart));
    for (double &amount : trouble)
      amount -= (amount - 1) / 5;
  }
  offsets.resize(items.size());
  for (auto [id, index] : llvm::enumerate(skyline.inputIndex))
    offsets[index] = skyline.landing[id];
  return verdict;
}

Verdict offsets::searchSkyline(llvm::ArrayRef<Item> items, Section numSections,
                               uint64_t seed, StepLimit &stepLimit,
                               std::vector<Bytes> &offsets) {
  return SkylineSearch(items, numSections, seed, stepLimit).run(offsets);
}
