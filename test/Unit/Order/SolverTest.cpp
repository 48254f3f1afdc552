//===- SolverTest.cpp - Tests of the order solver -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Order/Solver.h"

#include "Planning/Order/Checker.h"
#include "llvm/ADT/STLExtras.h"
#include "gtest/gtest.h"

#include <numeric>
#include <random>

using namespace stow::order;

namespace {
/// Builds problems in which tensor and op share a number.
struct Builder {
  OpId add(int64_t bytes, llvm::ArrayRef<OpId> inputs = {},
           bool inPlace = false) {
    OpId id = problem.ops.size();
    problem.ops.push_back(
        {llvm::to_vector<2>(inputs), llvm::to_vector<2>(inputs), {id}});
    problem.tensors.push_back({bytes});
    if (inPlace)
      problem.tensors.back().overwritable = {inputs.front()};
    return id;
  }

  Problem problem;
};
} // namespace

static Problem makeRandom(unsigned seed, unsigned numOps) {
  std::mt19937 random(seed);
  Problem problem;
  std::vector<OpId> producers;
  for (OpId id = 0; id < numOps; ++id) {
    Op &op = problem.ops.emplace_back();
    auto addPredecessor = [&](OpId predecessor) {
      if (!llvm::is_contained(op.predecessors, predecessor))
        op.predecessors.push_back(predecessor);
    };
    for (unsigned n = random() % 3; n > 0 && !producers.empty(); --n) {
      TensorId input = producers.size() - 1 -
                       random() % std::min<size_t>(producers.size(), 12);
      if (!llvm::is_contained(op.inputs, input))
        op.inputs.push_back(input);
      addPredecessor(producers[input]);
    }
    if (id > 0 && random() % 8 == 0)
      addPredecessor(random() % id);
    op.scratch = random() % 4 == 0 ? random() % 16 : 0;
    for (unsigned n = 1 + (random() % 4 == 0); n > 0; --n) {
      Tensor tensor{int64_t(1) << random() % 5};
      for (TensorId input : op.inputs)
        if (problem.tensors[input].bytes == tensor.bytes && random() % 4 != 0)
          tensor.overwritable.push_back(input);
      op.outputs.push_back(producers.size());
      problem.tensors.push_back(tensor);
      producers.push_back(id);
    }
  }
  return problem;
}

static std::vector<OpId> getGivenOrder(const Problem &problem) {
  std::vector<OpId> order(problem.ops.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

TEST(OrderChecker, RefusesWhatIsNoOrder) {
  Builder builder;
  builder.add(8, {builder.add(4)});
  EXPECT_EQ(check(builder.problem, {0, 1}), 12);
  EXPECT_FALSE(check(builder.problem, {1, 0}));
  EXPECT_FALSE(check(builder.problem, {0, 0}));
  EXPECT_FALSE(check(builder.problem, {0, 2}));
  EXPECT_FALSE(check(builder.problem, llvm::ArrayRef<OpId>()));
}

TEST(OrderSolver, SolvesNothing) {
  Solution solution = solve({});
  EXPECT_TRUE(solution.order.empty());
  EXPECT_TRUE(solution.isOptimal);
}

TEST(OrderSolver, RunsTheOverwritingReaderLast) {
  Builder builder;
  OpId source = builder.add(100);
  OpId updated = builder.add(100, {source}, /*inPlace=*/true);
  OpId sum = builder.add(1, {source});
  builder.add(1, {updated, sum});
  Solution solution = solve(builder.problem);
  EXPECT_EQ(solution.order, (std::vector<OpId>{source, sum, updated, 3}));
  EXPECT_EQ(solution.peak, 102);
}

TEST(OrderSolver, MatchesTheBestPermutation) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    Problem problem = makeRandom(seed, 3 + seed % 6);
    std::vector<OpId> order = getGivenOrder(problem);
    int64_t lowest = INT64_MAX;
    do
      lowest = std::min(lowest, check(problem, order).value_or(INT64_MAX));
    while (std::next_permutation(order.begin(), order.end()));
    Solution solution = solve(problem);
    EXPECT_TRUE(solution.isOptimal) << seed;
    EXPECT_EQ(check(problem, solution.order), lowest) << seed;
  }
}

TEST(OrderSolver, ProvesSmallProblems) {
  for (unsigned seed = 0; seed < 30; ++seed)
    EXPECT_TRUE(solve(makeRandom(seed, maxExactSize)).isOptimal) << seed;
}

TEST(OrderSolver, ChangesTheOrderOnlyForALowerPeak) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Problem problem = makeRandom(seed, 10 + 10 * seed);
    std::vector<OpId> given = getGivenOrder(problem);
    Solution solution = solve(problem);
    EXPECT_EQ(check(problem, solution.order), solution.peak) << seed;
    EXPECT_TRUE(solution.order == given ||
                solution.peak < check(problem, given))
        << seed;
  }
}

TEST(OrderSolver, FinishesOneBranchAtATime) {
  // All wide values come first, then all of their reductions.
  constexpr unsigned numBranches = 20000;
  Builder builder;
  for (unsigned branch = 0; branch < numBranches; ++branch)
    builder.add(1000);
  OpId total = builder.add(1);
  for (OpId wide = 0; wide < numBranches; ++wide)
    total = builder.add(1, {total, wide}, /*inPlace=*/true);
  EXPECT_EQ(solve(builder.problem).peak, 1001);
}
