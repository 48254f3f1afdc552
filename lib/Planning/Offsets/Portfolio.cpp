//===- Portfolio.cpp - Decides which solver runs when ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Portfolio.h"

#include "Planning/Offsets/Heuristics.h"
#include "Planning/Offsets/Occupancy.h"
#include "Planning/Offsets/PairSearch.h"
#include "Planning/Offsets/Repair.h"
#include "Planning/Offsets/Somas.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/thread.h"

using namespace stow;
using namespace stow::offsets;

static constexpr int64_t million = 1'000'000;

int64_t offsets::searchSteps(const Model &model, Effort effort) {
  int64_t count = model.pieces.size();
  switch (effort) {
  case Effort::Low:
    return 0;
  case Effort::Default:
    return std::min((10 + count) * million, 300 * million);
  case Effort::High:
    return std::min((10 + count) * 50 * million, 8'000 * million);
  }
  llvm_unreachable("unknown effort");
}

namespace {
/// Packs a model into one arena.
class Portfolio {
public:
  /// Stops at `enough`, if that is above the bound.
  Portfolio(const Model &model, const SolverOptions &options, LowerBound bound,
            Bytes enough, StepLimit &stepLimit)
      : model(model), options(options), tree(model), stepLimit(stepLimit),
        enough(enough), granule(model.granule()), best(outcome.best) {
    outcome.bound = std::move(bound);
  }

  Outcome run();

private:
  using Greedy = std::function<Packing(Bytes ceiling, StepLimit &)>;
  using Attempt =
      llvm::function_ref<bool(unsigned lane, Packing &, StepLimit &)>;

  Bytes goal() const { return std::max(outcome.bound.height, enough); }
  bool isDone() const { return best.height <= goal(); }
  bool isCloseEnough() const;
  bool isWorthSearching();
  bool mayUseThreads(int64_t steps) const;
  void keep(Packing packing);
  void report() const;
  unsigned race(Attempt attempt, const Packing &start, int64_t steps,
                StepLimit &stepLimit, bool inParallel);

  void runGreedy(llvm::ArrayRef<Greedy> solvers, StepLimit &stepLimit);
  void packGreedily();
  void packLikeSomas();
  void search();
  bool repair(Bytes target, int64_t steps);
  void reorder(int64_t steps);

  const Model &model;
  const SolverOptions &options;
  PieceTree tree;
  std::optional<Repairer> repairer;
  StepLimit &stepLimit;
  Bytes enough, granule;
  Outcome outcome;
  Placement &best;
  uint64_t nextSeed = 0;
};
} // namespace

bool Portfolio::mayUseThreads(int64_t steps) const {
  return steps >= 4 * million && options.threads != 1 &&
         llvm::hardware_concurrency(options.threads).compute_thread_count() > 1;
}

void Portfolio::keep(Packing packing) {
  if (packing.height <= best.height)
    static_cast<Packing &>(best) = std::move(packing);
}

void Portfolio::report() const {
  if (options.onProgress && best.height != tooHigh)
    options.onProgress(
        {best.height, outcome.bound.height,
         double(stepLimit.spent()) /
             std::max<int64_t>(stepLimit.spent() + stepLimit.left(), 1)});
}

/// Whether the plan is within 0.05% of the bound, and no option asks for less.
bool Portfolio::isCloseEnough() const {
  return options.effort != Effort::High && enough < outcome.bound.height &&
         best.height - roundUp(goal(), granule) <= goal() / 2000;
}

/// The default effort spends all its steps only on a gap that matters, and
/// stops once a search has ruled out the capacity.
bool Portfolio::isWorthSearching() {
  if (isDone() || stepLimit.isSpent())
    return false;
  if (options.effort == Effort::High || enough >= outcome.bound.height)
    return true;
  if (enough >= 0 && outcome.bound.witnesses.empty())
    return false;
  Bytes gap = best.height - roundUp(goal(), granule);
  int64_t worth = isCloseEnough()       ? 2 * million
                  : gap <= goal() / 200 ? 30 * million
                                        : INT64_MAX;
  return stepLimit.spent() < worth;
}

/// Runs `attempt` for lane 0 and, unless that returns true, for lane 1. Each
/// gets a copy of `start` and a limit of `steps`. Keeps the best packing, and
/// returns the last lane that counts.
///
/// With `inParallel` the second starts at once, and is cancelled and forgotten
/// if the first succeeds. So the outcome is the same either way.
unsigned Portfolio::race(Attempt attempt, const Packing &start, int64_t steps,
                         StepLimit &stepLimit, bool inParallel) {
  Packing packings[2] = {start, start};
  StepLimit first = stepLimit.part(steps), second = first;
  std::atomic<bool> isCancelled = false;
  std::optional<llvm::thread> helper;
  if (inParallel) {
    second.cancelOn(isCancelled);
    helper.emplace([&] { attempt(1, packings[1], second); });
  }
  isCancelled = attempt(0, packings[0], first);
  if (helper)
    helper->join();
  else if (!isCancelled)
    attempt(1, packings[1], second);
  stepLimit.spend(first.spent());
  keep(std::move(packings[0]));
  if (isCancelled)
    return 0;
  stepLimit.spend(second.spent());
  keep(std::move(packings[1]));
  return 1;
}

/// Runs the solvers two at a time.
void Portfolio::runGreedy(llvm::ArrayRef<Greedy> solvers,
                          StepLimit &stepLimit) {
  for (size_t i = 0;
       i + 1 < solvers.size() && !isDone() && !stepLimit.isSpent(); i += 2) {
    race(
        [&](unsigned lane, Packing &packing, StepLimit &share) {
          packing = solvers[i + lane](best.height - 1, share);
          return packing.height <= goal();
        },
        Packing(), INT64_MAX, stepLimit,
        mayUseThreads(1000 * model.pieces.size()));
    report();
  }
}

void Portfolio::packGreedily() {
  BlockSorter sorter(model);
  auto by = [&](auto place, Order order) -> Greedy {
    return [&, place, order](Bytes ceiling, StepLimit &share) {
      return place(tree, sorter.sorted(order), ceiling, share);
    };
  };
  auto effort = unsigned(options.effort);
  StepLimit forFills =
      stepLimit.separate(std::array{100, 250, 2000}[effort] * million);
  keep(by(fill, Order::LoadThenDuration)(maxBytes, forFills));
  for (auto [first, second] : {std::pair(Order::Duration, Order::Size),
                               {Order::Area, Order::LoadThenArea}}) {
    // Fills take near-linear time, so a poor plan is worth more of them.
    if (best.height - goal() > goal() / 10 && !forFills.left())
      forFills = stepLimit.separate(1);
    if (!isCloseEnough() || forFills.spent() < million)
      runGreedy({by(fill, first), by(fill, second)}, forFills);
  }
  if (isCloseEnough())
    return;

  // First fit looks at every conflict, and there can be too many.
  StepLimit forFirstFit =
      stepLimit.separate(std::array{10, 300, 3000}[effort] * million);
  // This order goes by the peak in time, which ignores conflicts of streams.
  if (!model.numStreams() && !isDone())
    keep(runSomas(
        tree, sorter,
        {SomasRun::PeakFirst, SomasRun::Tightest, /*sharedObjects=*/false},
        best.height - 1, forFirstFit));
  for (Order order :
       {Order::Size, Order::ConflictsTimesSize, Order::Area, Order::Conflicts})
    if (!isDone() && !forFirstFit.isSpent())
      keep(by(firstFit, order)(best.height - 1, forFirstFit));
  stepLimit.spend(forFirstFit.spent() / 2);
}

void Portfolio::packLikeSomas() {
  BlockSorter sorter(model);
  std::vector<Greedy> solvers;
  for (SomasRun run : somasPortfolio(options.effort == Effort::High))
    solvers.emplace_back([&, run](Bytes ceiling, StepLimit &share) {
      return runSomas(tree, sorter, run, ceiling, share);
    });
  StepLimit unlimited = stepLimit.separate(INT64_MAX);
  runGreedy(solvers, unlimited);
  // The time limit must not leave the caller without a plan.
  if (best.height == tooHigh)
    keep(fill(tree, sorter.sorted(Order::Size), maxBytes, unlimited));
}

/// Returns whether the target is settled, one way or the other.
bool Portfolio::repair(Bytes target, int64_t steps) {
  Verdict verdicts[2];
  uint64_t seed = std::exchange(nextSeed, nextSeed + 2);
  unsigned last = race(
      [&](unsigned lane, Packing &packing, StepLimit &share) {
        verdicts[lane] = repairer->lowerTo(target, packing, seed + lane, share);
        share.spend(10 * model.blocks.size() + 1000);
        return verdicts[lane] != Verdict::Unknown;
      },
      best, std::min(steps, stepLimit.left() / 2), stepLimit,
      mayUseThreads(steps));
  if (verdicts[last] == Verdict::CannotFit)
    outcome.bound = {repairer->nextHeightAbove(target), {}};
  report();
  return verdicts[last] != Verdict::Unknown;
}

void Portfolio::reorder(int64_t steps) {
  uint64_t seed = std::exchange(nextSeed, nextSeed + 2);
  race(
      [&](unsigned lane, Packing &packing, StepLimit &share) {
        Bytes target = goal() + lane * (best.height - goal()) / 2;
        lowerByReordering(tree, target, packing, seed + lane, share);
        return packing.height <= goal();
      },
      best, std::min(steps, stepLimit.left() / 2 + 1), stepLimit,
      mayUseThreads(steps));
  report();
}

/// Gives each search a turn, with twice the steps in each round.
void Portfolio::search() {
  if (!model.numStreams())
    repairer.emplace(model);
  bool isExact = repairer && repairer->isExact;
  Lending noBins(model, {});
  for (int64_t steps = 100'000 + 1000 * model.pieces.size(); isWorthSearching();
       steps *= 2) {
    if (repairer) {
      // With no slack the pruning is strongest, so the goal comes first.
      Bytes missed = goal();
      if (Bytes rounded = roundUp(missed, repairer->unit);
          rounded < best.height && enough < missed)
        missed = rounded;
      repair(missed, 4 * steps);
      for (int misses = 0; misses < 2 && isWorthSearching();) {
        missed = std::max(missed, goal() - 1);
        Bytes target = missed + (best.height - missed) * 2 / 3;
        target -= target % repairer->unit;
        if (target <= missed || target >= best.height)
          break;
        if (!repair(target, steps)) {
          missed = target;
          ++misses;
        }
      }
    }
    if (!isExact && isWorthSearching())
      reorder(4 * steps);
    if (!isExact && model.pieces.size() <= maxPiecesForPairSearch &&
        isWorthSearching()) {
      StepLimit share = stepLimit.part(4 * steps);
      if (searchPairs(model, noBins, goal(), best, share))
        outcome.bound = {best.height, {}};
      stepLimit.spend(share.spent());
    }
    steps = std::min(steps, stepLimit.left());
  }
}

Outcome Portfolio::run() {
  if (options.strategy == Strategy::Somas) {
    packLikeSomas();
  } else {
    packGreedily();
    if (best.height != tooHigh && isWorthSearching())
      search();
  }
  return std::move(outcome);
}

/// Lends the bins, and packs the blocks that stay.
static Placement packWithBins(const Lending &lending,
                              const SolverOptions &options, Bytes bound,
                              uint64_t seed, StepLimit &stepLimit) {
  Bytes goal = std::max(bound, options.capacity.value_or(-1));
  StepLimit forLending = stepLimit.separate(
      std::array{10, 100, 500}[unsigned(options.effort)] * million +
      2000 * lending.borrowers.size());
  Placement placement = lending.lend(bound, seed, forLending);
  stepLimit.spend(seed ? forLending.spent() + million : 0);

  std::vector<BlockId> staying;
  for (auto [id, bin] : llvm::enumerate(placement.bins))
    if (bin == mainArena)
      staying.push_back(id);
  Model arena = lending.model.restrictedTo(staying);
  SolverOptions forArena = options;
  if (options.onProgress)
    forArena.onProgress = [&](Progress progress) {
      progress.lowerBound = bound;
      options.onProgress(progress);
    };
  StepLimit share = stepLimit.part(stepLimit.left() / 2);
  Placement packed = Portfolio(arena, forArena, findLowerBound(arena),
                               options.capacity ? goal : -1, share)
                         .run()
                         .best;
  stepLimit.spend(share.spent());
  for (auto [id, offset] : llvm::zip(staying, packed.offsets))
    placement.offsets[id] = offset;
  placement.height = packed.height;
  return placement;
}

Outcome offsets::runPortfolio(const Model &model, const SolverOptions &options,
                              StepLimit &stepLimit) {
  LowerBound bound = findLowerBound(model);
  if (bound.height == tooHigh)
    return {{}, std::move(bound)};
  Bytes enough = std::min(options.capacity.value_or(-1), maxBytes);
  Lending lending(model, model.footprints->problem.bins);
  if (lending.borrowers.empty() && lending.isComplete)
    return Portfolio(model, options, std::move(bound), enough, stepLimit).run();

  Outcome outcome = {{}, lending.findLowerBound()};
  if (options.strategy == Strategy::Somas) {
    outcome.best =
        Portfolio(model, options, std::move(bound), enough, stepLimit)
            .run()
            .best;
    return outcome;
  }
  Bytes goal = std::max(outcome.bound.height, enough);
  outcome.best =
      packWithBins(lending, options, outcome.bound.height, 0, stepLimit);
  if (outcome.best.height == tooHigh || outcome.best.height <= goal)
    return outcome;
  if (model.pieces.size() <= maxPiecesForPairSearch) {
    StepLimit share = stepLimit.part(stepLimit.left() / 2);
    if (searchPairs(model, lending, goal, outcome.best, share))
      outcome.bound = {goal = outcome.best.height, {}};
    stepLimit.spend(share.spent());
  }
  for (uint64_t seed = 1; options.effort == Effort::High && seed < 16 &&
                          outcome.best.height > goal && !stepLimit.isSpent();
       ++seed) {
    Placement next =
        packWithBins(lending, options, outcome.bound.height, seed, stepLimit);
    if (next.height < outcome.best.height)
      outcome.best = std::move(next);
  }
  return outcome;
}
