//===- PropertyTest.cpp - Compares the solver with brute force ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Reference.h"

#include "stow/Planning/Offsets/Json.h"
#include "llvm/ADT/STLExtras.h"
#include "gmock/gmock.h"

using namespace stow::offsets;
using namespace stow::offsets::test;

/// The problem of some buffers alone. It must split no union and no list.
static Problem restrictTo(const Problem &problem,
                          const std::vector<BufferId> &kept) {
  Problem part = problem;
  auto isDropped = [&](BufferId id) { return !llvm::is_contained(kept, id); };
  for (BufferId id = 0; id < part.buffers.size(); ++id)
    if (isDropped(id))
      part.buffers[id] = buffer("", 0, 0, 0);
  llvm::erase_if(part.unions, [&](const Union &group) {
    return isDropped(group.members[0].buffer);
  });
  llvm::erase_if(part.contiguousLists, [&](const ContiguousList &list) {
    return isDropped(list.members[0]);
  });
  return part;
}

static std::string toJson(const Problem &problem) {
  std::string text;
  llvm::raw_string_ostream os(text);
  writeJson(problem, os);
  return text;
}

static void expectProvedOptimum(const Problem &problem,
                                const Solution &solution) {
  ASSERT_EQ(referenceHeight(problem, solution), solution.height);
  ASSERT_TRUE(solution.isOptimal()) << toJson(problem);
  ASSERT_FALSE(fitsByBruteForce(problem, solution.height - 1));

  Solution fitting =
      cantFail(solve(problem, {Effort::Default, solution.height}));
  ASSERT_EQ(fitting.height, solution.height);
  ASSERT_TRUE(fitting.cannotFit.empty());
  if (!solution.height)
    return;
  Bytes capacity = solution.height - 1;
  Solution overfull = cantFail(solve(problem, {Effort::Default, capacity}));
  ASSERT_EQ(overfull.lowerBound, solution.height);
  ASSERT_FALSE(
      fitsByBruteForce(restrictTo(problem, overfull.cannotFit), capacity));
}

TEST(Property, SmallMixedProblemsMatchBruteForce) {
  unsigned solved = 0, refused = 0;
  for (unsigned seed = 0; seed < numSeeds(2500); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Problem problem = randomProblem(dice, dice.roll(1, 5));
    llvm::Expected<Solution> solution = solve(problem);
    if (!solution) {
      ++refused;
      std::string message = toString(solution.takeError());
      ASSERT_FALSE(fitsByBruteForce(problem, 24)) << message;
      continue;
    }
    ++solved;
    ASSERT_NO_FATAL_FAILURE(expectProvedOptimum(problem, *solution));
  }
  EXPECT_GT(solved, 2000u);
  EXPECT_GT(refused, 50u);
}

TEST(Property, CheckerAgreesWithReference) {
  unsigned valid = 0, invalid = 0;
  for (unsigned seed = 0; seed < numSeeds(1500); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Problem problem = randomProblem(dice, dice.roll(1, 20));
    std::optional<Solution> solution =
        llvm::expectedToOptional(solve(problem, {Effort::Low}));
    for (unsigned round = 0; solution && round < 10; ++round) {
      Plan plan = *solution;
      BufferId id = dice.roll(0, plan.offsets.size() - 1);
      plan.offsets[id] += dice.roll(-3, 3);
      if (!plan.bins.empty() && dice.oneIn(3))
        plan.bins[id] = dice.roll(mainArena, problem.bins.size() - 1);
      std::optional<Bytes> height =
          llvm::expectedToOptional(check(problem, plan));
      ASSERT_EQ(height, referenceHeight(problem, plan));
      ++(height ? valid : invalid);
    }
  }
  EXPECT_GT(valid, 2000u);
  EXPECT_GT(invalid, 2000u);
}

TEST(Property, LargerMixedProblemsGetValidPlans) {
  unsigned solved = 0;
  for (unsigned seed = 0; seed < numSeeds(600); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Problem problem = randomProblem(dice, dice.roll(1, 100));
    SolverOptions options = {seed % 32 ? Effort::Low : Effort::Default};
    if (seed % 3 == 1)
      options.strategy = Strategy::Somas;
    llvm::Expected<Solution> solution = solve(problem, options);
    if (!solution) {
      ASSERT_THAT(toString(solution.takeError()),
                  testing::StartsWith("buffer"));
      continue;
    }
    ++solved;
    ASSERT_EQ(referenceHeight(problem, *solution), solution->height);
    ASSERT_LE(solution->lowerBound, solution->height);
  }
  EXPECT_GT(solved, 300u);
}
