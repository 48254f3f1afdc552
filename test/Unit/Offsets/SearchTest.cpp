//===- SearchTest.cpp - Tests the searches against each other -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Reference.h"

#include "Planning/Offsets/PairSearch.h"
#include "Planning/Offsets/Repair.h"
#include "llvm/ADT/STLExtras.h"
#include "gtest/gtest.h"

using namespace stow::offsets;
using namespace stow::offsets::test;

/// Tiles a rectangle from the bottom up, so its height is the optimum.
static Problem perfectTiling(Dice &dice, Time width, Bytes height,
                             Bytes maxSize) {
  Problem problem;
  std::vector<Bytes> floors(width);
  for (auto lowest = floors.begin(); *lowest < height;
       lowest = llvm::min_element(floors)) {
    auto end = std::find_if(lowest, floors.end(),
                            [&](Bytes floor) { return floor != *lowest; });
    Time length = dice.roll(1, end - lowest), lower = lowest - floors.begin();
    Bytes size = std::min(dice.roll(1, maxSize), height - *lowest);
    // Ending level with the neighbour keeps the floors wide.
    if (lower && lowest[-1] - *lowest <= maxSize && dice.oneIn(2))
      size = lowest[-1] - *lowest;
    problem.buffers.push_back(buffer("", lower, lower + length, size));
    std::fill_n(lowest, length, *lowest + size);
  }
  for (size_t i = problem.buffers.size(); i > 1; --i)
    std::swap(problem.buffers[i - 1], problem.buffers[dice.roll(0, i - 1)]);
  return problem;
}

/// Every section has the same load, which often cannot be reached.
static Problem levelLoad(Dice &dice, Time width, Bytes load) {
  Problem problem;
  std::vector<Bytes> loads(width + 3);
  for (Time time = 0; time < width; ++time) {
    while (loads[time] < load) {
      Bytes size = dice.roll(1, load - loads[time]);
      Time upper = time + dice.roll(1, 3);
      problem.buffers.push_back(buffer("", time, upper, size));
      for (Time alive = time; alive < upper; ++alive)
        loads[alive] += size;
    }
  }
  return problem;
}

// The pair search has no pruning rule that could be wrong in the same way.
TEST(Search, SkylineAgreesWithPairSearch) {
  unsigned aboveTheBound = 0;
  for (unsigned seed = 0; seed < numSeeds(1500); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Problem problem = levelLoad(dice, dice.roll(4, 10), dice.roll(4, 9));
    for (Buffer &buffer : problem.buffers)
      if (seed % 3 == 1 ? dice.oneIn(4) : seed % 6 == 2)
        buffer.alignment = seed % 3 == 1 ? dice.roll(2, 3) : 2;
    if (seed % 5 == 0)
      problem.buffers[dice.roll(0, 3)].fixedOffset = 6 * dice.roll(0, 1);
    if (seed % 7 == 0)
      problem.reserved.push_back({2, 3});
    Footprints footprints(problem);
    Model model;
    Membership membership;
    if (llvm::errorToBool(buildModel(footprints, model, membership)))
      continue;

    Placement optimum;
    optimum.height = 1000;
    StepLimit stepLimit(2'000'000);
    if (!searchPairs(model, Lending(model, {}), -1, optimum, stepLimit))
      continue;
    Bytes bound = findLowerBound(model).height;
    ASSERT_LE(bound, optimum.height);

    Repairer repairer(model);
    auto lowerTo = [&](Bytes target) {
      Packing packing = optimum;
      for (auto [block, offset] : llvm::zip(model.blocks, packing.offsets))
        offset += block.isFixed() ? 0 : 600;
      StepLimit ample(1'000'000'000);
      return repairer.lowerTo(target, packing, seed, ample);
    };
    ASSERT_EQ(lowerTo(optimum.height), Verdict::Fits);
    if (bound < optimum.height) {
      ++aboveTheBound;
      ASSERT_EQ(lowerTo(optimum.height - 1), Verdict::CannotFit);
    }
  }
  EXPECT_GT(aboveTheBound, 100u);
}

TEST(Search, FindsPerfectTilings) {
  unsigned missedByGreedy = 0;
  for (unsigned seed = 0; seed < numSeeds(300); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Bytes height = dice.roll(20, 60);
    Problem problem = perfectTiling(dice, dice.roll(6, 16), height, 16);
    missedByGreedy += cantFail(solve(problem, {Effort::Low})).height > height;
    ASSERT_EQ(cantFail(solve(problem, {Effort::High})).height, height);
  }
  EXPECT_GT(missedByGreedy, 30u);
}

TEST(Search, RepairsManyPeaksOfALongProblem) {
  Problem problem;
  for (Time start = 0; start < 16 * 400; start += 16) {
    Dice dice(start);
    for (Buffer tile : perfectTiling(dice, 16, 40, 16).buffers) {
      tile.lower += start;
      tile.upper += start;
      problem.buffers.push_back(tile);
    }
    // Chains the tilings, so that time does not fall apart by itself.
    problem.buffers.push_back(buffer("", start + 8, start + 24, 2));
  }
  EXPECT_GT(cantFail(solve(problem, {Effort::Low})).height, 43);
  EXPECT_LE(cantFail(solve(problem, {Effort::High, 43})).height, 43);
}

TEST(Search, SameResultOnAnyThreadCount) {
  Dice dice(1);
  // Large enough, and hard enough, for a second thread to start.
  Problem problem = perfectTiling(dice, 200, 1000, 40);
  SolverOptions options;
  options.capacity = 1030;
  options.threads = 1;
  Solution alone = cantFail(solve(problem, options));
  options.threads = 2;
  Solution together = cantFail(solve(problem, options));
  EXPECT_EQ(alone.offsets, together.offsets);
  EXPECT_EQ(alone.lowerBound, together.lowerBound);
}

TEST(Search, ExpiredTimeLimitStillGivesAPlan) {
  Dice dice(2);
  Problem problem = randomRectangles(dice, 400, 100, 1000);
  for (Strategy strategy : {Strategy::Auto, Strategy::Somas}) {
    Solution solution = cantFail(solve(
        problem, {Effort::High, {}, strategy, std::chrono::milliseconds(0)}));
    EXPECT_EQ(cantFail(check(problem, solution)), solution.height);
    EXPECT_FALSE(solution.isOptimal());
  }
}

TEST(Search, ProgressEndsAtTheResult) {
  Dice dice(3);
  SolverOptions options;
  std::vector<Bytes> heights;
  options.onProgress = [&](Progress now) { heights.push_back(now.height); };
  Solution solution = cantFail(solve(perfectTiling(dice, 30, 60, 16), options));
  ASSERT_FALSE(heights.empty());
  EXPECT_TRUE(llvm::is_sorted(heights, std::greater<>()));
  EXPECT_EQ(heights.back(), solution.height);
}
