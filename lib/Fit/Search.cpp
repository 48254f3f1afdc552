//===- Search.cpp - The one loop over tensor decisions --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fit/Search.h"

#include "Analysis/Target/CostModel.h"
#include "Fit/RerunSearch.h"

using namespace mlir;
using namespace stow;

/// How often a target is lowered before the lowest peak is taken.
static constexpr int maxAttempts = 6;
/// The share of the work that halos may add if less does not fit.
static constexpr double mostExtraWork = 1;

/// Tiles that add little work go before swaps, which need a second memory, up
/// to this multiple of the program's time.
static constexpr double mostTiledSlowdown = 2;

/// A plan that adds no more than this to the program's time is left as it is.
static constexpr double leastSlowdown = 1.005;

/// The smallest plan among the variants of `decisions`. Some can be told to
/// lower the peak only by trying them.
static Candidate *planVariants(Trials &trials, Decisions decisions,
                               bool evicts) {
  Candidate *best = trials.planSmallest(trials.get(decisions), evicts);
  for (auto [choice, isOpen] :
       {std::pair(&Decisions::inlines, trials.hasCalls && decisions.tiles),
        std::pair(&Decisions::sparesDonated, trials.hasDonatedTensors)}) {
    if (!best || !isOpen)
      continue;
    decisions.*choice = true;
    Candidate *other = trials.planSmallest(trials.get(decisions), evicts);
    decisions.*choice = getSmaller(best, other) != best;
    best = getSmaller(best, other);
  }
  return best;
}

namespace {
class Search {
public:
  Search(Trials &trials, bool recomputes)
      : trials(trials), recomputes(recomputes),
        mayEvict(trials.options.insertsSwaps && trials.options.swaps.mayEvict) {
  }

  SearchResult run(int64_t budget);

private:
  /// Only reordered; the lowest peak; and the lowest for much more work, in
  /// nested loops.
  enum Level : uint8_t { Plain, Thrifty, Lavish };

  Candidate *getSmallest(bool fuses, Level level, bool evicts);
  Candidate *findSmallest(bool evicts);
  Candidate *loosenTiles(Candidate *fitting, int64_t budget);
  Candidate *findResident(bool fuses, int64_t budget);
  Candidate *addSwaps(Candidate *best, bool fuses, int64_t budget);
  bool isSlow(const Candidate *plan);
  Candidate *findAmongLevels(int64_t budget);
  RerunSearch *getReruns();
  bool isLeast(int64_t budget);
  Candidate *findQuickest(int64_t budget);

  Trials &trials;
  bool recomputes, mayEvict;
  /// By how much swaps must be able to beat a plan, to be searched for.
  double leastSpeedup = 1.05;
  swaps::Link link;
  std::optional<RerunSearch> reruns;
  std::optional<Candidate *> levels[2][3][2];
};
} // namespace

Candidate *Search::getSmallest(bool fuses, Level level, bool evicts) {
  // Without fusion only the lowest peaks are of interest.
  if (!fuses && level == Plain)
    return nullptr;
  std::optional<Candidate *> &best = levels[fuses][level][evicts];
  if (best)
    return *best;
  Decisions decisions{fuses, recomputes && level != Plain};
  if (level != Plain)
    decisions.tiles = level == Lavish
                          ? TileGoal{0, mostExtraWork, /*donatedShare=*/0.75}
                          : TileGoal();
  return *(best = planVariants(trials, decisions, evicts));
}

/// Tiles only as much as the budget needs. Estimates know nothing of alignment,
/// gaps and callees, so each miss lowers the target by as much as it missed.
Candidate *Search::loosenTiles(Candidate *fitting, int64_t budget) {
  Decisions decisions = fitting->trial->decisions;
  if (!decisions.tiles || budget - fitting->bytes <= budget / 100)
    return fitting;
  int64_t &target = decisions.tiles->bytes = budget;
  for (int attempt = 1;
       attempt <= maxAttempts && target > fitting->trial->tiles.peak;
       ++attempt) {
    Candidate *looser =
        trials.planSmallest(trials.get(decisions), /*mayEvict=*/false);
    if (fits(looser, budget))
      return looser;
    if (!looser)
      break;
    target = std::min(target, looser->trial->tiles.peak) -
             std::max(looser->bytes - budget, (target >> 8) << attempt);
  }
  return fitting;
}

/// The plan of the first level that fits without evictions, or null.
Candidate *Search::findResident(bool fuses, int64_t budget) {
  for (Level level : {Plain, Thrifty, Lavish})
    if (Candidate *resident = getSmallest(fuses, level, /*evicts=*/false);
        fits(resident, budget))
      return trials.speedUpSwaps(loosenTiles(resident, budget), budget);
  return nullptr;
}

/// The quickest of `best`, which may be null, and the plans with evictions.
Candidate *Search::addSwaps(Candidate *best, bool fuses, int64_t budget) {
  // Swaps cost less the less there is to move. So a trial is worth a search if
  // it starts lower than those that have fitted, and could be much quicker.
  int64_t lowest = INT64_MAX;
  for (Level level : {Thrifty, Lavish, Plain}) {
    Candidate *resident = getSmallest(fuses, level, /*evicts=*/false);
    if (!mayEvict || !resident || resident->bytes >= lowest ||
        (best && resident->seconds * leastSpeedup >= best->seconds))
      continue;
    // What is above the budget has to go out, and then come back.
    if (int64_t excess = resident->bytes - budget;
        best &&
        link.getSecondsOut(excess) + link.getSecondsIn(excess) >= best->seconds)
      continue;
    Candidate *smallest = getSmallest(fuses, level, /*evicts=*/true);
    if (!fits(smallest, budget))
      continue;
    Candidate *quickest = trials.speedUpSwaps(smallest, budget);
    best = getQuicker(best, quickest);
    if (!isSlow(resident))
      lowest = resident->bytes;
  }
  return best;
}

bool Search::isSlow(const Candidate *plan) {
  Candidate *plain = getSmallest(/*fuses=*/true, Plain, /*evicts=*/false);
  return plan->seconds > mostTiledSlowdown * plain->seconds;
}

Candidate *Search::findAmongLevels(int64_t budget) {
  Candidate *best = findResident(/*fuses=*/true, budget);
  // Only a plan that repeats much work, or is slow, has to compete with swaps.
  if (best && !isSlow(best) &&
      best->trial->decisions.tiles.value_or(TileGoal()).extraWork <
          mostExtraWork)
    return best;

  // A fused op needs all its operands at once. That seldom costs many bytes, so
  // the unfused program goes ahead of swaps only if the budget is near.
  Candidate *fused = getSmallest(/*fuses=*/true, Lavish, /*evicts=*/false);
  if (!best && fused && fused->bytes - fused->bytes / 4 <= budget)
    best = findResident(/*fuses=*/false, budget);
  best = addSwaps(best, /*fuses=*/true, budget);
  return best ? best
              : addSwaps(findResident(/*fuses=*/false, budget),
                         /*fuses=*/false, budget);
}

/// Null if nothing may be recomputed.
RerunSearch *Search::getReruns() {
  if (!reruns && recomputes)
    if (Candidate *thrifty = getSmallest(/*fuses=*/true, Thrifty, false))
      reruns.emplace(trials, thrifty->trial->decisions,
                     *getSmallest(/*fuses=*/true, Plain, false), link);
  return reruns ? &*reruns : nullptr;
}

/// Whether no smaller budget works. Some trial has to fit.
bool Search::isLeast(int64_t budget) {
  for (auto &byLevel : levels)
    for (auto &byEvictions : byLevel)
      for (std::optional<Candidate *> known : byEvictions)
        if (fits(known.value_or(nullptr), budget - 1))
          return false;
  auto fitsLess = [&](bool evicts) {
    return fits(reruns->findSmallest(budget - 1, evicts), budget - 1) ||
           fits(findSmallest(evicts), budget - 1);
  };
  return !fitsLess(/*evicts=*/false) &&
         !(mayEvict && fitsLess(/*evicts=*/true));
}

Candidate *Search::findQuickest(int64_t budget) {
  Candidate *plain = getSmallest(/*fuses=*/true, Plain, /*evicts=*/false);
  Candidate *best = findAmongLevels(budget);
  if (fits(plain, budget) || !getReruns())
    return best;
  if (!best) {
    best = reruns->findSmallest(budget, /*evicts=*/false);
    if (!fits(best, budget) && mayEvict)
      best = reruns->findSmallest(budget, /*evicts=*/true);
    if (!fits(best, budget))
      return nullptr;
    best = trials.speedUpSwaps(best, budget);
  }
  if (best->seconds <= plain->seconds * leastSlowdown)
    return best;

  // The budget works, so trials may now depend on it. A program that fits as it
  // would be planned without a budget is swapped only if that plan is slow.
  bool swaps =
      mayEvict && (best->mayEvict || isSlow(best) ||
                   !fits(getSmallest(/*fuses=*/true, Thrifty, false), budget));
  // A refusal names the least budget without swaps by its smallest plan.
  if (isLeast(budget))
    return best->mayEvict ? reruns->findQuicker(best, budget,
                                                /*mayReside=*/false, swaps)
                          : best;
  best = reruns->findQuicker(best, budget, /*mayReside=*/true, swaps);

  // Even the cheapest reruns take time, which tiles or swaps alone may not.
  if (!best->trial->decisions.recomputes)
    return best;
  Search other(trials, /*recomputes=*/false);
  other.link = link;
  other.leastSpeedup = 1;
  if (fits(other.getSmallest(/*fuses=*/true, Thrifty, false), budget))
    best = getQuicker(best, other.findResident(/*fuses=*/true, budget));
  return swaps ? other.addSwaps(best, /*fuses=*/true, budget) : best;
}

Candidate *Search::findSmallest(bool evicts) {
  Candidate *best = nullptr;
  for (bool fuses : {true, false})
    for (Level level : {Plain, Thrifty, Lavish})
      best = getSmaller(best, getSmallest(fuses, level, evicts));
  if (getReruns())
    best = getSmaller(best, reruns->findSmallest(/*budget=*/-1, evicts));
  return best;
}

SearchResult Search::run(int64_t budget) {
  Candidate *plain = getSmallest(/*fuses=*/true, Plain, /*evicts=*/false);
  if (!plain || hasUnboundedPool(plain->plan))
    return {plain};
  link = CostModel(plain->module).getLink();
  if (Candidate *quickest = findQuickest(budget))
    return {quickest};

  Candidate *resident = findSmallest(/*evicts=*/false);
  Candidate *smallest =
      getSmaller(resident, mayEvict ? findSmallest(/*evicts=*/true) : nullptr);
  if (smallest->isHopeless)
    return {smallest};

  // The plan to recommend is the one that the least budget gets. If it comes
  // out smaller still, it counts only if its offsets owe nothing to that
  // budget.
  Candidate *best = findQuickest(smallest->bytes);
  if (best->bytes < smallest->bytes) {
    PlannerOptions unlimited = trials.options.planner;
    unlimited.budget.reset();
    FailureOr<PlannedModule> again = previewPlan(best->module, unlimited);
    if (failed(again) || getNeededBudget(again->plan) != best->bytes)
      best = smallest;
  }
  return {best, best->bytes < resident->bytes && best->mayEvict &&
                        !resident->isHopeless
                    ? resident
                    : nullptr};
}

Trial *stow::findLowestPeak(Trials &trials, bool isPlannable) {
  Decisions decisions{/*fuses=*/true, /*recomputes=*/true, TileGoal()};
  if (!isPlannable || !(trials.hasDonatedTensors || trials.hasCalls))
    return trials.get(decisions);
  Candidate *best = planVariants(trials, decisions, /*evicts=*/false);
  return best ? best->trial : nullptr;
}

SearchResult stow::searchTrials(Trials &trials, int64_t budget) {
  return Search(trials, trials.options.recomputes).run(budget);
}
