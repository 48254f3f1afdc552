//===- PropertyTest.cpp - Compares the solver with brute force ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Reference.h"

#include "gtest/gtest.h"

using namespace stow::offsets;
using namespace stow::offsets::test;

TEST(Property, LargerMixedProblemsGetValidPlans) {
  unsigned solved = 0;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Problem problem = randomProblem(dice, dice.roll(1, 100));
    llvm::Expected<Solution> solution = solve(problem, {Effort::Low});
    if (!solution) {
      std::string message = toString(solution.takeError());
      ASSERT_EQ(message.find("conflict and share"), std::string::npos);
      ASSERT_EQ(message.find("at offset"), std::string::npos) << message;
      continue;
    }
    ++solved;
    ASSERT_EQ(referenceHeight(problem, *solution), solution->height);
    ASSERT_LE(solution->lowerBound, solution->height);
  }
  EXPECT_GT(solved, 1500u);
}
