//===- RerunSearch.cpp - Trials in which any op may run again -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fit/RerunSearch.h"

using namespace mlir;
using namespace stow;

/// How many targets are tried for a plan without evictions.
static constexpr int maxAttempts = 5;
/// A tensor that is left to the tiler counts for this part of the budget.
static constexpr int64_t slicesPerBudget = 8;
/// Swaps get their share in steps of what the link carries in this part of the
/// program's time.
static constexpr double stepsPerRun = 16;

RerunSearch::RerunSearch(Trials &trials, Decisions base, const Candidate &plain,
                         swaps::Link link)
    : trials(trials), base(base), plain(plain), link(link) {
  if (trials.options.tiles)
    for (const FunctionPlan &function : plain.plan.functions)
      for (const BufferPlan &buffer : function.buffers)
        largestTensor = std::max(largestTensor, buffer.size.value_or(0));
}

/// Null unless something is recomputed.
Trial *RerunSearch::getTrial(std::optional<int64_t> target, int64_t tileTarget,
                             std::optional<int64_t> sliceBytes) {
  Decisions decisions = base;
  decisions.recomputes = true;
  decisions.reruns = {target, /*repeatsAny=*/true, sliceBytes};
  decisions.tiles = TileGoal{tileTarget};
  return trials.recomputesAnything(decisions) ? trials.get(decisions) : nullptr;
}

Candidate *RerunSearch::findSmallest(int64_t budget, bool evicts) {
  Trial *whole = getTrial(std::nullopt, 0, std::nullopt);
  Candidate *best = trials.planSmallest(whole, evicts);
  if (!best || fits(best, budget))
    return best;
  Candidate *resident = trials.planSmallest(whole, /*mayEvict=*/false);
  if (!resident || !trials.options.tiles)
    return best;

  // That plan stops at a peak that tiles may have taken off since. A target out
  // of reach makes the tensors round such peaks go as well.
  Trial *lower = getTrial(resident->bytes / 2, 0, std::nullopt);
  return getSmaller(best, trials.planSmallest(lower, evicts));
}

Candidate *RerunSearch::plan(Aim aim, int64_t budget, bool mayEvict) {
  Trial *trial = getTrial(aim.reruns, aim.tiles, aim.sliceBytes);
  return trial ? trials.plan(trial, budget, mayEvict) : nullptr;
}

/// The quickest plan without evictions, or null. Moves `aim` to that plan's.
Candidate *RerunSearch::findResident(Aim &aim, int64_t budget) {
  Candidate *best = nullptr;
  Aim next = aim;
  for (int attempt = 1; attempt <= maxAttempts && next.reruns > 0; ++attempt) {
    Candidate *candidate = plan(next, budget, /*mayEvict=*/false);
    if (!candidate || candidate->bytes - candidate->bytes / 4 > budget)
      break;
    const TileOutcome &tiles = candidate->trial->tiles;
    if (fits(candidate, budget)) {
      if (getQuicker(best, candidate) == best)
        break;
      best = candidate;
      aim = next;
      // Thicker slices may save more time than the room for them costs.
      if (tiles.loops.empty() || !next.sliceBytes)
        break;
      next.reruns -= *next.sliceBytes;
    } else if (best) {
      break;
    } else if (next.sliceBytes && tiles.peak > next.tiles) {
      next.reruns -= *next.sliceBytes;
    } else if (tiles.peak > next.tiles + budget / 50) {
      break;
    } else {
      // Estimates know nothing of alignment, gaps and callees.
      int64_t miss =
          std::max(candidate->bytes - budget, (budget >> 9) << attempt);
      next.reruns -= miss;
      next.tiles -= miss;
    }
  }
  return best;
}

/// Recomputes less and less, and swaps the rest. That saves time for as long as
/// the link has room, since the costliest reruns are the first to go.
Candidate *RerunSearch::leaveToSwaps(Aim aim, Candidate *resident,
                                     int64_t budget) {
  double carried = plain.seconds * std::min(link.toHost, link.fromHost);
  auto step = int64_t(
      std::min(carried / stepsPerRun, double(plain.bytes - budget) / 8));
  // However slow the link, something has to go if nothing else fits.
  if (!resident)
    step = std::max(step, budget / slicesPerBudget);
  Candidate *best = resident;
  int numIdle = 0;
  for (int64_t steps : {1, 2, 3, 4, 6}) {
    Candidate *candidate =
        step == 0 ? nullptr
                  : plan({aim.reruns + steps * step, aim.tiles + steps * step,
                          aim.sliceBytes},
                         budget, /*mayEvict=*/true);
    if (!fits(candidate, budget))
      break;
    numIdle = getQuicker(best, candidate) == best ? numIdle + 1 : 0;
    best = getQuicker(best, candidate);
    if (numIdle == 2 || candidate->seconds > 1.03 * best->seconds)
      break;
  }
  return best;
}

Candidate *RerunSearch::findQuicker(Candidate *best, int64_t budget,
                                    bool mayReside, bool mayEvict) {
  SmallVector<Aim, 2> aims = {{budget, budget}};
  if (budget / slicesPerBudget < largestTensor)
    aims.push_back({budget, budget, budget / slicesPerBudget});

  Candidate *resident = nullptr;
  Aim chosen;
  for (Aim aim : mayReside ? ArrayRef(aims) : ArrayRef<Aim>())
    if (Candidate *found = findResident(aim, budget);
        getQuicker(resident, found) != resident)
      std::tie(resident, chosen) = std::pair(found, aim);
  best = getQuicker(best, resident);
  if (mayReside && !resident)
    if (Candidate *smallest = findSmallest(budget, /*evicts=*/false);
        fits(smallest, budget))
      best = getQuicker(best, trials.speedUpSwaps(smallest, budget));

  if (mayEvict)
    for (Aim aim : resident ? ArrayRef(chosen) : ArrayRef(aims))
      best = getQuicker(best, leaveToSwaps(aim, resident, budget));
  return best;
}
