//===- SolverTest.cpp - Tests of the recomputation solver -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Recompute/Solver.h"

#include "Planning/Recompute/Timetable.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "gtest/gtest.h"

#include <queue>
#include <random>

using namespace stow::recompute;

namespace {
/// Builds problems in which tensor and op share a number.
struct Builder {
  ValueId add(int64_t bytes, llvm::ArrayRef<ValueId> operands,
              std::optional<double> seconds = std::nullopt) {
    auto id = ValueId(problem.tensors.size());
    auto reads = llvm::to_vector<4>(operands);
    llvm::sort(reads);
    reads.erase(llvm::unique(reads), reads.end());
    Tensor &tensor = problem.tensors.emplace_back(Tensor{bytes, id});
    problem.steps.push_back({{id}, reads});
    if (seconds) {
      tensor.isRepeatable = true;
      tensor.reads = reads;
      tensor.seconds = tensor.work = *seconds;
    }
    return id;
  }

  Problem problem;
};
} // namespace

/// Layers with random sizes and prices, some with a skip connection, and then
/// a backward pass that reads each.
static Problem makeTraining(unsigned seed, int numLayers) {
  std::mt19937 random(seed);
  Builder builder;
  for (ValueId layer : llvm::seq(numLayers)) {
    llvm::SmallVector<ValueId> reads;
    if (layer > 0)
      reads.push_back(layer - 1);
    if (layer > 2 && random() % 3 == 0)
      reads.push_back(layer - 2 - ValueId(random() % 2));
    auto bytes = int64_t(1 + random() % 8);
    builder.add(bytes, reads, double(1 + random() % 10));
    if (layer > 0 && builder.problem.tensors[layer - 1].bytes == bytes)
      builder.problem.tensors[layer].overwritable = {layer - 1};
  }
  ValueId gradient = numLayers - 1;
  for (ValueId layer : llvm::reverse(llvm::seq(numLayers - 1)))
    gradient = builder.add(int64_t(1 + random() % 4), {gradient, layer});
  return builder.problem;
}

/// Equal layers of one byte and one second.
static Problem makeChain(int numLayers) {
  Builder builder;
  ValueId last = builder.add(1, {}, 1);
  while (last + 1 < numLayers)
    last = builder.add(1, last, 1);
  for (ValueId layer : llvm::reverse(llvm::seq(numLayers - 1)))
    last = builder.add(1, {last, layer});
  return builder.problem;
}

/// Has all that the solver knows of: ops with two results, ops that may move,
/// deadlines and scratch.
static Problem makeAny(unsigned seed, int numOps) {
  std::mt19937 random(seed);
  Builder builder;
  Problem &problem = builder.problem;
  for (OpId op : llvm::seq(numOps)) {
    auto first = ValueId(problem.tensors.size());
    Step step{{}, {}, false, int64_t(random() % 3), int64_t(random() % 2)};
    for (int count = 1 + (random() % 5 == 0); count > 0; --count) {
      Tensor tensor{int64_t(1) << random() % 4, op};
      tensor.isRepeatable = random() % 6 != 0;
      tensor.seconds = tensor.work = double(1 + random() % 9);
      for (int reads = first ? int(random() % 3) : 0; reads > 0; --reads)
        if (auto read = ValueId(random() % first);
            !llvm::is_contained(tensor.reads, read))
          tensor.reads.push_back(read);
      if (random() % 2 == 0)
        tensor.overwritable.append(tensor.reads);
      for (ValueId read : tensor.reads)
        if (!llvm::is_contained(step.reads, read))
          step.reads.push_back(read);
      step.results.push_back(ValueId(problem.tensors.size()));
      problem.tensors.push_back(tensor);
    }
    problem.steps.push_back(step);
  }
  std::vector<OpId> lastRead(problem.tensors.size(), -1);
  for (auto [op, step] : llvm::enumerate(problem.steps))
    for (ValueId read : step.reads)
      lastRead[read] = OpId(op);
  for (auto [tensor, last] : llvm::zip_equal(problem.tensors, lastRead))
    if (last < 0 || (!tensor.isRepeatable && random() % 2 == 0))
      std::tie(tensor.isRepeatable, tensor.deadline) = std::pair(false, last);
  for (Step &step : problem.steps) {
    step.isOptional = llvm::all_of(step.results, [&](ValueId result) {
      return problem.tensors[result].isRepeatable;
    });
    if (step.results.size() > 1 && random() % 2 == 0) {
      step.isOptional = false;
      for (ValueId result : step.results) {
        problem.tensors[result].isJoint = true;
        problem.tensors[result].seconds = 5;
      }
    }
    if (step.isOptional)
      step.reads.clear();
  }
  return problem;
}

static int64_t getPeak(const Problem &problem) {
  return Timetable(problem, 0).getPlan().peak;
}

/// The fewest seconds that any plan within `target` adds to a problem from
/// `Builder`: a shortest path through the sets of live tensors. Before each op,
/// any earlier tensors may be made again, in any order and any number of times.
static std::optional<double> findOptimum(const Problem &problem,
                                         int64_t target) {
  auto size = OpId(problem.steps.size());
  using State = std::tuple<double, OpId, uint32_t>;
  std::priority_queue<State, std::vector<State>, std::greater<>> queue;
  llvm::DenseSet<std::pair<OpId, uint32_t>> seen;
  queue.emplace(0, 0, 0);
  while (!queue.empty()) {
    auto [seconds, op, live] = queue.top();
    queue.pop();
    if (op == size)
      return seconds;
    if (!seen.insert({op, live}).second)
      continue;
    auto isLive = [live = live](ValueId id) { return (live >> id & 1) != 0; };
    int64_t load = 0;
    for (ValueId id : llvm::seq(op))
      load += isLive(id) ? problem.tensors[id].bytes : 0;
    for (ValueId id : llvm::seq(op + 1)) {
      const Tensor &tensor = problem.tensors[id];
      if (isLive(id)) {
        queue.emplace(seconds, op, live & ~(1U << id));
        continue;
      }
      if ((id < op && !tensor.isRepeatable) ||
          !llvm::all_of(problem.steps[id].reads, isLive))
        continue;
      double after = id < op ? seconds + tensor.seconds : seconds;
      if (load + tensor.bytes <= target)
        queue.emplace(after, op + (id == op), live | 1U << id);
      for (ValueId place : tensor.overwritable)
        queue.emplace(after, op + (id == op),
                      (live | 1U << id) & ~(1U << place));
    }
  }
  return std::nullopt;
}

TEST(Recompute, LeavesWhatFitsAlone) {
  Problem problem = makeChain(10);
  Plan plan = solve(problem, getPeak(problem));
  EXPECT_TRUE(plan.reruns.empty());
  EXPECT_EQ(plan.peak, 11);
}

TEST(Recompute, IsNearTheOptimumOfSmallSteps) {
  int numCases = 0, numMissed = 0;
  for (unsigned seed = 0; seed < 24; ++seed) {
    Problem problem = makeTraining(seed, 5 + int(seed % 4));
    for (int64_t target = getPeak(problem) - 1;; --target) {
      std::optional<double> optimum = findOptimum(problem, target);
      if (!optimum)
        break;
      Plan plan = solve(problem, target);
      ASSERT_EQ(check(problem, plan), std::nullopt);
      ++numCases;

      if (plan.peak > target) {
        ++numMissed;
        continue;
      }
      EXPECT_GE(plan.seconds, *optimum - 1e-6) << seed << ", " << target;
      EXPECT_LE(plan.seconds, *optimum * 1.03) << seed << ", " << target;
    }
  }
  // A few of the tightest targets are not met at all.
  EXPECT_GT(numCases, 300);
  EXPECT_LT(numMissed, numCases / 30);
}

TEST(Recompute, CheckpointsAChain) {
  // Twice the root of its length is room enough to make each layer twice.
  Problem problem = makeChain(400);
  Plan plan = solve(problem, 42);
  EXPECT_EQ(check(problem, plan), std::nullopt);
  EXPECT_LE(plan.peak, 42);
  EXPECT_LE(plan.seconds, 400);
}

TEST(Recompute, KeepsToItsAllowance) {
  Problem problem = makeChain(100);
  Options options;
  options.work = 20;
  Plan plan = solveLowest(problem, options);
  EXPECT_LE(plan.work, 20);
  EXPECT_LE(plan.peak, getPeak(problem) - 18);
}

TEST(Recompute, ReadsNothingAfterItsDeadline) {
  Builder builder;
  ValueId weights = builder.add(0, {});
  ValueId wide = builder.add(8, weights, 1);
  ValueId narrow = builder.add(1, wide);
  ValueId peak = builder.add(8, narrow);
  builder.add(1, {builder.add(1, peak), wide});
  EXPECT_EQ(solve(builder.problem, 10).peak, 10);
  builder.problem.tensors[weights].deadline = 1;
  EXPECT_EQ(solve(builder.problem, 10).peak, 17);
}

TEST(Recompute, PlansOfAnyProblemPassTheChecker) {
  size_t numReruns = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    Problem problem = makeAny(seed, 8 + int(seed % 30));
    Plan plan = seed % 8 == 0
                    ? solve(problem, getPeak(problem) * (4 + seed % 5) / 10)
                    : solveLowest(problem);
    ASSERT_EQ(check(problem, plan), std::nullopt) << "seed " << seed;
    numReruns += plan.reruns.size();
  }
  EXPECT_GT(numReruns, 500U);
}

TEST(Recompute, UndoLeavesNoTrace) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    Problem problem = makeAny(seed, 30);
    int64_t target = getPeak(problem) / 2;
    Timetable table(problem, target);
    std::vector<int64_t> given = table.getLoads();
    for (int count = 0; count < 100; ++count) {
      Rerun rerun{OpId(random() % 30),
                  ValueId(random() % problem.tensors.size())};
      const Tensor &tensor = problem.tensors[rerun.tensor];
      if (table.contains(rerun))
        table.remove(rerun);
      else if (tensor.isRepeatable && tensor.producer < rerun.before)
        table.add(rerun);
      double excess = 0;
      for (int64_t load : table.getLoads())
        excess += double(std::max<int64_t>(load - target, 0));
      ASSERT_EQ(table.getExcess(), excess);
      ASSERT_EQ(!check(problem, table.getPlan()), table.meetsDeadlines());
    }
    table.undo(0);
    EXPECT_EQ(table.getLoads(), given);
    EXPECT_EQ(table.getSeconds(), 0);
  }
}

TEST(Recompute, CheckerFindsMistakes) {
  Problem problem = makeChain(6);
  Plan plan = solve(problem, 5);
  ASSERT_EQ(check(problem, plan), std::nullopt);
  auto isRefused = [&](auto spoil) {
    Problem otherProblem = problem;
    Plan otherPlan = plan;
    spoil(otherProblem, otherPlan);
    return check(otherProblem, otherPlan).has_value();
  };
  EXPECT_TRUE(isRefused([](Problem &, Plan &it) { --it.peak; }));
  EXPECT_TRUE(isRefused([](Problem &, Plan &it) { it.seconds = 0; }));
  EXPECT_TRUE(isRefused([](Problem &, Plan &it) { it.reruns.pop_back(); }));
  EXPECT_TRUE(isRefused([](Problem &, Plan &it) { it.reruns[0].before = 0; }));
  EXPECT_TRUE(isRefused([](Problem &given, Plan &it) {
    given.tensors[it.reruns[0].tensor].isRepeatable = false;
  }));
}

TEST(Recompute, EffortGrowsAboutLinearly) {
  auto getEffort = [](int numLayers) {
    Problem problem = makeTraining(1, numLayers);
    int64_t target = getPeak(problem) / 3;
    Plan plan = solve(problem, target);
    EXPECT_LE(plan.peak, target);
    return plan.effort;
  };
  EXPECT_LT(getEffort(1600), 12 * getEffort(200));
}
