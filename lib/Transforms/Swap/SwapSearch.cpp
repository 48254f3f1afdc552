//===- SwapSearch.cpp - Iterate swaps and offsets until they fit ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Swap/SwapSearch.h"

#include "Analysis/Pools.h"
#include "Analysis/Timing.h"
#include "Report/PlanReport.h"
#include "Transforms/Memory/IndexWidth.h"
#include "Transforms/Memory/OutParameters.h"
#include "Transforms/Swap/ApplySwaps.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;

static constexpr int64_t unlimited = offsets::maxBytes;
/// The share of the time that another attempt must promise to save.
static constexpr double leastGain = 0.008;
static constexpr size_t maxObstaclesShown = 4;

LogicalResult SwapSearch::plan(Attempt &attempt) {
  ModuleOp planned = *attempt.module;
  if (options.arena == ArenaSource::Global) {
    attempt.converted = planned = planned.clone();
    if (failed(convertResultsToOutParameters(planned)))
      return failure();
  }
  FailureOr<ModulePlan> plan = planModule(planned, options);
  if (failed(plan))
    return failure();
  attempt.plan = std::move(*plan);
  for (const FunctionPlan &function : attempt.plan.functions) {
    if (!function.isEntry || function.heap[pool].unbounded)
      continue;
    attempt.total = std::max<int64_t>(
        attempt.total,
        std::min<uint64_t>(getBudgetedBytes(attempt.plan, function, pool),
                           INT64_MAX));
    Timing timing = predictTiming(function.function);
    attempt.seconds += timing.seconds;
    attempt.secondsWithoutSwaps += timing.secondsWithoutSwaps;
  }
  return success();
}

/// Gives the module as it is, but with no copy of it.
FailureOr<SwapSearch::Attempt> SwapSearch::survey() {
  pools = getPools(module, options);
  capacity = std::min(pools[pool].capacity.value_or(unlimited), unlimited);
  SymbolTableCollection symbols;
  auto onFunction = [&](FunctionAnalysis &analysis, const FunctionPlan &plan) {
    auto function = std::make_unique<Function>(
        Function{surveySwaps(analysis, plan, pools, pool, mayEvict, symbols)});
    function->leastLoads = getLeastLoads(function->survey);
    function->total = plan.getTotal(pool);
    function->results = function->survey.unwritten.front();
    function->isBounded = !plan.heap[pool].unbounded;
    functions[plan.function] = std::move(function);
  };
  PlannerOptions observed = options;
  observed.onFunction = onFunction;
  FailureOr<ModulePlan> surveyed = planModule(module, observed);
  if (failed(surveyed))
    return failure();

  Attempt unchanged;
  if (options.arena == ArenaSource::Global) {
    IRMapping clones;
    unchanged.module = cloneDetached(module, clones);
    if (failed(plan(unchanged)))
      return failure();
    unchanged.module = nullptr;
    for (auto [function, converted] :
         llvm::zip_equal(functions, unchanged.plan.functions))
      function.second->total =
          getBudgetedBytes(unchanged.plan, converted, pool);
  } else {
    unchanged.plan = std::move(*surveyed);
  }
  for (auto &[op, function] : functions)
    if (function->survey.isEntry && function->isBounded)
      unchanged.total = std::max(unchanged.total, function->total);

  return unchanged;
}

/// The load that each function may have, if public ones may have `load`. A
/// callee gets what its callers cannot do without.
DenseMap<Operation *, int64_t> SwapSearch::shareOut(int64_t load) {
  bool addsBuffers = needsStaging();
  DenseMap<Operation *, int64_t> shares;
  auto limit = [&](Operation *function, int64_t bytes) {
    int64_t &share = shares.try_emplace(function, unlimited).first->second;
    return share = std::clamp<int64_t>(bytes, 0, share);
  };
  for (auto &[op, function] : llvm::reverse(functions)) {
    bool isOver = function->survey.isEntry && function->isBounded &&
                  (function->total > capacity || addsBuffers);
    int64_t share = limit(op, isOver ? load : unlimited);
    LoadProfile least(function->leastLoads);
    for (const SwapSurvey::Call &call : function->survey.calls)
      if (auto *callee = functions.find(call.callee);
          callee != functions.end() && share < unlimited)
        limit(call.callee,
              share == 0
                  ? 0
                  : share - least.peak(call.span.begin, call.span.end + 1) +
                        callee->second->total);
  }
  return shares;
}

FailureOr<SwapSearch::Attempt> SwapSearch::tryLoad(int64_t load) {
  DenseMap<Operation *, int64_t> shares = shareOut(load), savings;
  IRMapping clones;
  Attempt attempt{cloneDetached(module, clones)};
  for (auto &[op, function] : functions) {
    const SwapSurvey &survey = function->survey;
    SwapGoal goal{shares[op], pools[findHostPool(pools)].capacity, solver,
                  &savings};

    if (load == 0)
      goal.solver.work = 0;
    SwapPlan swaps = planSwaps(survey, goal, costs);
    if (swaps.failure)
      return emitError(swaps.failure.op->getLoc())
             << "cannot bring a buffer of the host pool to the device for '"
             << swaps.failure.op->getName() << "': " << swaps.failure.reason;
    if (!swaps.blocks.empty() ||
        llvm::any_of(survey.calls, [&](const SwapSurvey::Call &call) {
          return savings.contains(call.callee);
        }))
      savings[op] = function->total - swaps.peak;
    applySwaps(swaps, clones, pools, pool);
    if (!swaps.blocks.empty() && survey.isEntry)
      clones.lookup(op)->setAttr(
          annotation::timeBound,
          Builder(op).getF64FloatAttr(getTimeBound(survey, capacity, costs)));
  }
  if (failed(plan(attempt)))
    return failure();
  return attempt;
}

bool SwapSearch::needsStaging() const {
  return llvm::any_of(functions, [](const auto &entry) {
    const SwapSurvey &survey = entry.second->survey;
    return survey.failure ||
           llvm::any_of(survey.movables, [](const Movable &movable) {
             return movable.livesOnHost;
           });
  });
}

/// Offsets do not grow smoothly with the load, so any attempt may be the best.
FailureOr<std::optional<SwapSearch::Attempt>> SwapSearch::findQuickest() {
  // Below this, no function without callees can fit, whatever it lends.
  int64_t leastLoad = 1;
  for (auto &[op, function] : functions)
    if (function->survey.calls.empty() && function->isBounded)
      leastLoad = std::max(leastLoad, *llvm::max_element(function->leastLoads) -
                                          function->results);

  std::optional<Attempt> best;
  std::optional<int64_t> fits, misses;
  double missedSeconds = 0;
  int refinements = options.effort == offsets::Effort::Low    ? 1
                    : options.effort == offsets::Effort::High ? 12
                                                              : 3;
  for (int64_t load = capacity, round = 0; load >= leastLoad; ++round) {
    FailureOr<Attempt> attempt = tryLoad(load);
    if (failed(attempt))
      return failure();
    int64_t excess = attempt->total - capacity;
    (excess > 0 ? misses : fits) = load;
    missedSeconds = excess > 0 ? attempt->seconds : missedSeconds;
    if (excess <= 0 && (!best || attempt->seconds < best->seconds))
      best = std::move(*attempt);
    if (!fits) {
      if (load == leastLoad)
        break;
      int64_t leastStep = (capacity >> 8) << std::min<int64_t>(round, 8);
      load = std::max(load - std::max(excess, leastStep), leastLoad);
      continue;
    }

    // More load should save the time that its bytes take out and back, or half
    // of what the lowest load that missed would.
    int64_t step = misses ? (*misses - *fits) / 2 : -excess;
    const swaps::Link &link = costs.getLink();
    double gain = misses ? (best->seconds - missedSeconds) / 2
                         : std::min(double(step) / link.toHost +
                                        double(step) / link.fromHost,
                                    best->seconds - best->secondsWithoutSwaps);
    if (refinements-- == 0 || capacity == unlimited ||
        gain <= leastGain * best->seconds)
      break;
    load = *fits + step;
  }
  return best;
}

FailureOr<SwapSearch::Attempt> SwapSearch::run() {
  FailureOr<Attempt> unchanged = survey();
  if (failed(unchanged) || unchanged->total > unlimited ||
      (!needsStaging() && (unchanged->total <= capacity || !mayEvict)))
    return unchanged;

  FailureOr<std::optional<Attempt>> best = findQuickest();
  if (failed(best))
    return failure();
  if (*best)
    return std::move(**best);
  FailureOr<Attempt> smallest = tryLoad(0);
  if (succeeded(smallest) && !needsStaging() &&
      unchanged->total <= smallest->total)
    return unchanged;
  return smallest;
}

std::optional<int64_t> SwapSearch::findLeastTotal() {
  FailureOr<Attempt> attempt = survey();
  if (succeeded(attempt) && (needsStaging() || solver.maxEvictions > 0))
    attempt = tryLoad(0);
  return succeeded(attempt) ? std::optional(attempt->total) : std::nullopt;
}

/// The bytes of the host's buffers that must be on the device at `tick`.
static int64_t getCopiedBytes(const SwapSurvey &survey, int64_t tick) {
  int64_t bytes = 0;
  for (const Movable &movable : survey.movables)
    if (movable.livesOnHost &&
        llvm::any_of(getNeededSpans(movable, survey.timeline),
                     [&](Span span) { return span.contains(tick); }))
      bytes += movable.size;
  return bytes;
}

void SwapSearch::explain(InFlightDiagnostic &error, StringRef name,
                         int64_t total) {
  auto *entry = llvm::find_if(functions, [&](const auto &entry) {
    return cast<FunctionOpInterface>(entry.first).getName() == name;
  });
  const Function &function = *entry->second;
  const SwapSurvey &survey = function.survey;
  int64_t tick =
      llvm::max_element(function.leastLoads) - function.leastLoads.begin();
  ArrayRef<Operation *> ops = survey.timeline.getOps();
  Operation *op = *std::prev(
      std::max(ops.begin() + 1, llvm::partition_point(ops, [&](Operation *op) {
                 return survey.timeline.getSpan(op).begin <= tick;
               })));

  SmallVector<SwapSurvey::Obstacle> obstacles;
  int64_t stuck = 0;
  for (const SwapSurvey::Obstacle &obstacle : survey.obstacles)
    if (obstacle.alive.contains(tick)) {
      obstacles.push_back(obstacle);
      stuck += obstacle.bytes;
    }
  int64_t own = function.leastLoads[tick] - function.results - stuck;
  if (function.results > capacity) {
    error << "; the results alone take " << function.results << " bytes";
  } else if (!mayEvict) {
    error << "; with arena=global, buffers are swapped out only if host=, "
             "host-budget= or the target declares a host";
    return;
  } else if (function.leastLoads[tick] <= capacity) {
    error << "; swaps could bring the load down to "
          << function.leastLoads[tick] << " bytes, but "
          << (solver.filter.minSize || solver.filter.share ||
                      solver.maxEvictions < INT64_MAX ||
                      solver.maxEvictedBytes < INT64_MAX
                  ? "not within the limits on them"
                  : "no offsets were found for it");
  } else {
    error << "; with all else on the host, '" << op->getName() << "' needs "
          << own << " bytes";
    if (int64_t copies = getCopiedBytes(survey, tick))
      error << " (" << copies
            << " to copy buffers of the host pool, where no op may compute)";
    if (function.results > 0)
      error << ", beside " << function.results << " for the results"
            << (function.leastLoads[tick] > total
                    ? ", which lend their bytes until they are written"
                    : "");
    if (stuck > 0)
      error << ", and " << stuck << " bytes cannot be swapped";
    error.attachNote(op->getLoc()) << "the op that needs most";
  }
  llvm::stable_sort(obstacles, [](const auto &a, const auto &b) {
    return a.bytes > b.bytes;
  });
  for (const auto &obstacle : ArrayRef(obstacles).take_front(maxObstaclesShown))
    error.attachNote(obstacle.op->getLoc())
        << "these " << obstacle.bytes
        << " bytes cannot be swapped: " << obstacle.reason;
}
