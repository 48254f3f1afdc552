//===- Solver.cpp - Choose and time swaps ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Swap/Solver.h"

#include "Planning/Offsets/Random.h"
#include "llvm/ADT/STLExtras.h"

#include <queue>

using namespace stow;
using namespace stow::swaps;

/// The greedy rule is quadratic, so past this many gaps it is tried only where
/// a limit needs it.
static constexpr size_t maxGapsForGreedy = 8192;
/// The greedy rule's prefetch distance, in steps.
static constexpr StepId greedyPrefetch = 5;
/// Limits the moves on a small problem, which has few different ones to try.
static constexpr int64_t movesPerGap = 40;

/// An upper bound on what cutting the gap adds to the bytes moved.
static Bytes getPrice(const Gaps &gaps, GapId id) {
  return 2 * gaps.problem.buffers[gaps.all[id].buffer].contents;
}

/// The rule of MegEngine's MemorySwap. It cuts one gap over the peak at a time:
/// the longest among those that lower the peak by at least half their size. It
/// stops when the load fits or a limit of `options` is reached.
static Cuts cutGreedily(const Gaps &gaps, const SolverOptions &options) {
  const Problem &problem = gaps.problem;
  constexpr Bytes preferredSize = 1 << 20;
  size_t preferredLength = std::min<size_t>(500, problem.steps.size() / 20);
  Selection selection(gaps, gaps.forced);
  const LoadProfile &profile = selection.getProfile();

  Bytes allowance = options.maxEvictedBytes;
  for (int64_t round = 0;
       round < options.maxEvictions && profile.peak() > problem.capacity;
       ++round) {
    auto getRank = [&](GapId id) {
      const Gap &gap = gaps.all[id];
      Bytes size = gaps.getSize(id);
      Bytes peakWithout =
          std::max({profile.peak() - size, profile.peak(0, gap.begin),
                    profile.peak(gap.end, problem.steps.size())});
      double gain = double(profile.peak() - peakWithout) / double(size);
      StepId length = gap.end - gap.begin;
      return std::tuple(size > preferredSize && length > preferredLength,
                        gain < 0.5 ? 0 : gain * length, gain, -size, id);
    };
    std::optional<decltype(getRank(0))> best;
    for (GapId id : selection.getGapsOverPeak())
      if (getPrice(gaps, id) <= allowance)
        best = std::max(best, std::optional(getRank(id)));
    if (!best)
      break;
    allowance -= getPrice(gaps, std::get<4>(*best));
    selection.set(std::get<4>(*best), true);
  }
  return selection.getCuts();
}

/// Walks the steps, and wherever the load is too high cuts the gaps over that
/// step that `getRank` puts highest.
static Cuts sweep(const Gaps &gaps, llvm::function_ref<double(GapId)> getRank) {
  std::vector<GapId> byBegin = gaps.optional;
  llvm::sort(byBegin, [&](GapId a, GapId b) {
    return gaps.all[a].begin < gaps.all[b].begin;
  });
  Selection selection(gaps, gaps.forced);
  std::priority_queue<std::pair<double, GapId>> open;
  auto next = byBegin.begin();
  for (StepId step = 0; step < gaps.problem.steps.size(); ++step) {
    for (; next != byBegin.end() && gaps.all[*next].begin == step; ++next)
      open.emplace(getRank(*next), *next);
    for (; !open.empty() &&
           selection.getProfile().peak(step, step + 1) > gaps.problem.capacity;
         open.pop())
      if (gaps.all[open.top().second].end > step)
        selection.set(open.top().second, true);
  }
  return selection.getCuts();
}

namespace {
/// Local search over the cuts and the policy, judged by their schedule.
class Search {
public:
  Search(const Problem &problem, const SolverOptions &options)
      : problem(problem), options(options), gaps(problem, options.filter) {}

  Schedule run();

private:
  auto getScore(const Schedule &schedule) const {
    auto excess = [](int64_t value, int64_t limit) {
      return std::max<int64_t>(value - limit, 0);
    };
    return std::tuple(
        excess(schedule.evictions, options.maxEvictions),
        excess(schedule.evictedBytes, options.maxEvictedBytes),
        excess(schedule.peak, problem.capacity),
        excess(schedule.hostPeak, problem.hostCapacity.value_or(INT64_MAX)),
        schedule.seconds, schedule.evictedBytes, schedule.evictions);
  }
  void consider(const Cuts &cuts, Policy policy);
  void considerAllPolicies(const Cuts &cuts);
  std::vector<GapId> getOptionalCuts(const Cuts &cuts) const;
  Cuts pruneShortestFirst(Cuts cuts) const;
  GapId pickLong(llvm::ArrayRef<GapId> candidates);
  void move();

  const Problem &problem;
  const SolverOptions &options;
  Gaps gaps;
  offsets::Random random{1};
  Cuts bestCuts;
  Policy bestPolicy;
  std::optional<Schedule> best;
};
} // namespace

/// Ties are accepted, so that the search can cross a plateau.
void Search::consider(const Cuts &cuts, Policy policy) {
  Schedule schedule = scheduleCopies(gaps, cuts, policy);
  if (best && getScore(*best) < getScore(schedule))
    return;
  best = std::move(schedule);
  bestCuts = cuts;
  bestPolicy = policy;
}

void Search::considerAllPolicies(const Cuts &cuts) {
  for (bool copiesEarly : {true, false})
    for (bool isPatient : {false, true})
      consider(cuts,
               {copiesEarly, isPatient, options.isSerial, options.prefetch});
}

std::vector<GapId> Search::getOptionalCuts(const Cuts &cuts) const {
  std::vector<GapId> found;
  for (GapId id : cuts.set_bits())
    if (gaps.all[id].isOptional)
      found.push_back(id);
  return found;
}

Cuts Search::pruneShortestFirst(Cuts cuts) const {
  std::vector<GapId> order = getOptionalCuts(cuts);
  llvm::sort(order, [&](GapId a, GapId b) {
    return std::pair(gaps.all[a].end - gaps.all[a].begin, a) <
           std::pair(gaps.all[b].end - gaps.all[b].begin, b);
  });
  Selection selection(gaps, std::move(cuts));
  for (GapId id : order)
    selection.set(id, !selection.hasRoomFor(id));
  return selection.getCuts();
}

/// The largest in bytes times steps, of a few drawn at random.
GapId Search::pickLong(llvm::ArrayRef<GapId> candidates) {
  std::pair<double, GapId> longest = {-1, 0};
  bool weighsSize = random.below(2);
  for (size_t draws = 1 + random.below(8); draws > 0; --draws) {
    GapId id = candidates[random.below(candidates.size())];
    double weight = weighsSize ? double(gaps.getSize(id)) : 1;
    longest = std::max(longest,
                       {weight * (gaps.all[id].end - gaps.all[id].begin), id});
  }
  return longest.second;
}

/// Drops or adds a few cuts, then cuts gaps over the peak until the load fits.
void Search::move() {
  Selection selection(gaps, bestCuts);
  std::vector<GapId> chosen = getOptionalCuts(bestCuts), dropped;
  for (size_t drops = random.below(3); drops > 0 && !chosen.empty(); --drops) {
    dropped.push_back(pickLong(chosen));
    selection.set(dropped.back(), false);
  }
  if (dropped.empty() || random.below(4) == 0)
    selection.set(pickLong(gaps.optional), true);

  while (selection.getProfile().peak() > problem.capacity) {
    std::vector<GapId> candidates = selection.getGapsOverPeak();
    llvm::erase_if(candidates,
                   [&](GapId id) { return llvm::is_contained(dropped, id); });
    if (candidates.empty())
      break;
    selection.set(pickLong(candidates), true);
  }
  // A cut that the load does not need may still make room for a prefetch.
  if (random.below(2))
    for (size_t left = chosen.size(); left > 0; --left) {
      std::swap(chosen[random.below(left)], chosen[left - 1]);
      if (selection.hasRoomFor(chosen[left - 1]))
        selection.set(chosen[left - 1], false);
    }

  Policy policy = bestPolicy;
  policy.copiesEarly ^= random.below(16) == 0;
  policy.isPatient ^= random.below(16) == 0;
  consider(selection.getCuts(), policy);
}

Schedule Search::run() {
  if (options.isGreedy || gaps.optional.size() <= maxGapsForGreedy ||
      options.maxEvictions < INT64_MAX || options.maxEvictedBytes < INT64_MAX) {
    Cuts cuts = cutGreedily(gaps, options);
    Policy policy;
    policy.isSerial = options.isSerial;
    policy.prefetch = options.prefetch ? options.prefetch : greedyPrefetch;
    consider(cuts, policy);
    if (options.isGreedy)
      return std::move(*best);
    considerAllPolicies(cuts);
  }

  auto getEnd = [&](GapId id) { return gaps.all[id].end; };
  auto getLength = [&](GapId id) { return getEnd(id) - gaps.all[id].begin; };
  for (const Cuts &cuts : {sweep(gaps, getEnd), sweep(gaps, getLength)}) {
    considerAllPolicies(cuts);
    considerAllPolicies(pruneShortestFirst(cuts));
  }
  if (best->evictions == 0 && best->peak <= problem.capacity)
    return std::move(*best);

  int64_t moves = std::min<int64_t>(
      movesPerGap * gaps.optional.size(),
      options.work / (problem.steps.size() + gaps.all.size()));
  while (moves-- > 0)
    move();
  return std::move(*best);
}

Schedule swaps::solve(const Problem &problem, const SolverOptions &options) {
  return Search(problem, options).run();
}

/// The bytes above the capacity at a step have left before it, and come back
/// after it.
double swaps::getLowerBound(const Problem &problem) {
  // What starts on the host, or ends there, has to travel one way only.
  Problem own = problem;
  llvm::erase_if(own.buffers, [](const Buffer &buffer) {
    return llvm::any_of(buffer.uses, [](const Use &use) { return use.onHost; });
  });
  Gaps gaps(own, {});
  for (GapId id : gaps.optional) {
    const Gap &gap = gaps.all[id];
    const std::vector<Use> &uses = own.buffers[gap.buffer].uses;
    gaps.forced[id] = !llvm::partition_point(uses, [&](const Use &use) {
                         return use.step < gap.end;
                       })->reads;
  }

  double total = 0, before = 0;
  for (const Step &step : problem.steps)
    total += step.seconds;
  double bound = total;
  for (auto [step, load] :
       llvm::zip_equal(problem.steps, gaps.getLoads(gaps.forced))) {
    double excess = double(load - problem.capacity);
    double after = total - before - step.seconds;
    bound = std::max(
        bound, std::max(before, excess / problem.link.toHost) + step.seconds +
                   std::max(after, excess / problem.link.fromHost));
    before += step.seconds;
  }

  double out = 0, in = 0;
  for (const Buffer &buffer : problem.buffers) {
    auto onDevice = [](const Use &use) { return !use.onHost; };
    auto first = llvm::find_if(buffer.uses, onDevice);
    if (first != buffer.uses.end() && first->reads)
      in += problem.link.getSecondsIn(buffer.contents);
    if (buffer.uses.back().onHost && buffer.uses.back().reads &&
        llvm::any_of(buffer.uses, [&](const Use &use) {
          return onDevice(use) && use.writes;
        }))
      out += problem.link.getSecondsOut(buffer.contents);
  }
  return std::max({bound, out, in});
}
