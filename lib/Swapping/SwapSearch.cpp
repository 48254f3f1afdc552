//===- SwapSearch.cpp - Iterate swaps and offsets until they fit ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Swapping/SwapSearch.h"

#include "Allocation/IndexWidth.h"
#include "Analysis/Target/Timing.h"
#include "Swapping/ApplySwaps.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "stow-swaps"

using namespace mlir;
using namespace stow;

static constexpr int64_t unlimited = offsets::maxBytes;
/// The share of the time that another attempt must promise to save.
static constexpr double leastGain = 0.008;

namespace {
struct Attempt : PlannedModule {
  /// The most that a public function takes from the pool.
  int64_t total = 0;
  double seconds = 0, secondsWithoutSwaps = 0;
};

class SwapSearch {
public:
  SwapSearch(ModuleOp module, const PlannerOptions &options,
             const SwapOptions &swaps, unsigned pool)
      : module(module), options(options), solver(swaps.solver), pool(pool),
        mayEvict(swaps.mayEvict), costs(module),
        pools(getPools(module, options)),
        capacity(
            std::min(pools[pool].capacity.value_or(unlimited), unlimited)) {}

  FailureOr<Attempt> run();

private:
  struct Function {
    SwapSurvey survey;
    std::vector<int64_t> leastLoads;
    /// Before any swap.
    int64_t total = 0, results = 0;
    bool isBounded = false;
  };

  FailureOr<Attempt> survey();
  DenseMap<Operation *, int64_t> shareOut(int64_t load);
  FailureOr<Attempt> tryLoad(int64_t load);
  FailureOr<std::optional<Attempt>> findQuickest();
  FailureOr<Attempt> findSmallest(int64_t unchangedTotal);
  bool needsStaging() const;

  ModuleOp module;
  const PlannerOptions &options;
  swaps::SolverOptions solver;
  unsigned pool;
  bool mayEvict;
  CostModel costs;
  SmallVector<Pool, 0> pools;
  int64_t capacity;
  /// Callees first.
  llvm::MapVector<Operation *, std::unique_ptr<Function>> functions;
};
} // namespace

/// Gives the module as it is.
FailureOr<Attempt> SwapSearch::survey() {
  SymbolTableCollection symbols;
  auto onFunction = [&](FunctionAnalysis &analysis, const FunctionPlan &plan) {
    auto function = std::make_unique<Function>(
        Function{surveySwaps(analysis, plan, pools, pool, mayEvict, symbols)});
    function->leastLoads = getLeastLoads(function->survey);
    function->results = function->survey.unwritten.front();
    function->isBounded = !plan.heap[pool].unbounded;
    functions[plan.function] = std::move(function);
  };
  FailureOr<ModulePlan> surveyed = planModule(module, options, {onFunction});
  if (failed(surveyed))
    return failure();
  FailureOr<PlannedModule> unchanged =
      options.arena == ArenaSource::Global
          ? previewPlan(module, options)
          : PlannedModule{module, std::move(*surveyed)};
  if (failed(unchanged))
    return failure();
  for (auto [function, planned] :
       llvm::zip_equal(functions, unchanged->plan.functions))
    function.second->total = int64_t(std::min<uint64_t>(
        getBudgetedBytes(unchanged->plan, planned, pool), INT64_MAX));
  int64_t total = getNeed(unchanged->plan, pool);
  return Attempt{std::move(*unchanged), total};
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

FailureOr<Attempt> SwapSearch::tryLoad(int64_t load) {
  DenseMap<Operation *, int64_t> shares = shareOut(load), savings;
  IRMapping clones;
  OwningOpRef<ModuleOp> copy = cloneDetached(module, &clones);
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
    if (!swaps.blocks.empty() && survey.isEntry && capacity > 0)
      clones.lookup(op)->setAttr(
          annotation::timeBound,
          Builder(op).getF64FloatAttr(getTimeBound(survey, capacity, costs)));
  }
  FailureOr<PlannedModule> planned = previewPlan(*copy, options);
  if (failed(planned))
    return failure();
  Attempt attempt{std::move(*planned)};
  attempt.copies.push_back(std::move(copy));
  attempt.total = getNeed(attempt.plan, pool);
  for (const FunctionPlan &function : attempt.plan.functions) {
    if (!function.isEntry || function.heap[pool].unbounded || load == 0)
      continue;
    Timing timing = predictTiming(function.function);
    attempt.seconds += timing.seconds;
    attempt.secondsWithoutSwaps += timing.secondsWithoutSwaps;
  }
  LDBG() << "a load of " << load << " plans to " << attempt.total << " bytes";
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
FailureOr<std::optional<Attempt>> SwapSearch::findQuickest() {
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

/// It does not depend on the capacity, so its total is a capacity that works.
FailureOr<Attempt> SwapSearch::findSmallest(int64_t unchangedTotal) {
  auto getRank = [&](const Attempt &attempt) {
    unsigned host = findHostPool(pools);
    return std::pair(getNeed(attempt.plan, host) >
                         pools[host].capacity.value_or(INT64_MAX),
                     attempt.total);
  };
  FailureOr<Attempt> best = tryLoad(0);
  if (failed(best) ||
      (!getRank(*best).first && solver.maxEvictions == INT64_MAX &&
       solver.maxEvictedBytes == INT64_MAX))
    return best;
  // Where not everything may leave, the solver needs a load that it can reach.
  int64_t low = 1, high = unchangedTotal + (needsStaging() ? best->total : 0);
  while (high - low > high / 200) {
    int64_t load = low + (high - low) / 2;
    FailureOr<Attempt> attempt = tryLoad(load);
    if (failed(attempt))
      return failure();
    if (getRank(*attempt) <= std::pair(false, load))
      high = attempt->total;
    else
      low = load + 1;
    if (getRank(*attempt) < getRank(*best))
      best = std::move(attempt);
  }
  return best;
}

FailureOr<Attempt> SwapSearch::run() {
  FailureOr<Attempt> unchanged = survey();
  if (failed(unchanged) || unchanged->total > unlimited ||
      (!needsStaging() && (unchanged->total <= capacity || !mayEvict)))
    return unchanged;

  FailureOr<std::optional<Attempt>> best = findQuickest();
  if (failed(best))
    return failure();
  if (*best)
    return std::move(**best);
  FailureOr<Attempt> smallest = findSmallest(unchanged->total);
  if (succeeded(smallest) && !needsStaging() &&
      unchanged->total <= smallest->total)
    return unchanged;
  return smallest;
}

FailureOr<PlannedModule> stow::searchSwaps(ModuleOp module,
                                           const PlannerOptions &options,
                                           const SwapOptions &swaps,
                                           unsigned pool) {
  FailureOr<Attempt> best = SwapSearch(module, options, swaps, pool).run();
  if (failed(best))
    return failure();
  return static_cast<PlannedModule &&>(*best);
}
