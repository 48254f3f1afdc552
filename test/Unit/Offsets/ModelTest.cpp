//===- ModelTest.cpp - Tests each constraint and each refusal -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Reference.h"

#include "Planning/LoadProfile.h"
#include "gmock/gmock.h"

using namespace stow::offsets;
using namespace stow::offsets::test;
using testing::ElementsAre;
using testing::HasSubstr;

static Problem twoAtOnce(Bytes size = 8) {
  Problem problem;
  problem.buffers = {buffer("a", 0, 2, size), buffer("b", 1, 3, size)};
  return problem;
}

static void expectRefusal(const Problem &problem, const char *cause,
                          const std::vector<BufferId> &buffers) {
  llvm::Error error = solve(problem).takeError();
  ASSERT_TRUE(bool(error)) << cause;
  handleAllErrors(std::move(error), [&](const ProblemError &fault) {
    EXPECT_THAT(fault.message(), HasSubstr(cause));
    EXPECT_EQ(fault.buffers, buffers) << cause;
  });
}

TEST(Model, EmptyProblem) {
  Solution solution = cantFail(solve({}));
  EXPECT_EQ(solution.height, 0);
  EXPECT_TRUE(solution.isOptimal());
}

TEST(Model, SizeRuleGivesAscendSizes) {
  for (auto [size, height] :
       {std::pair(0, 0), {1, 512}, {480, 512}, {481, 1024}, {512, 1024}}) {
    Problem problem;
    problem.buffers = {buffer("a", 0, 1, size)};
    problem.sizeRule = {512, 32};
    EXPECT_EQ(cantFail(solve(problem)).height, height);
  }
}

TEST(Model, BoundCountsPaddingBelowTheTopBuffer) {
  Problem problem;
  problem.buffers = {buffer("a", 0, 1, 65, 64), buffer("b", 0, 1, 100, 64),
                     buffer("c", 0, 1, 60, 64)};
  EXPECT_EQ(cantFail(solve(problem, {Effort::Low})).lowerBound, 128 + 64 + 65);
  EXPECT_EQ(cantFail(solve(problem)).height, 128 + 64 + 65);
}

TEST(Model, GuardsSurroundAList) {
  Problem problem = twoAtOnce();
  problem.contiguousLists = {{{1, 0}, 512}};
  Solution solution = cantFail(solve(problem));
  EXPECT_THAT(solution.offsets, ElementsAre(520, 512));
  EXPECT_EQ(solution.height, 1040);
}

TEST(Model, BinsTakeWhatLowersThePeak) {
  Problem problem;
  problem.buffers = {buffer("early", 0, 1, 10), buffer("both", 0, 2, 6),
                     buffer("peak", 1, 2, 9), buffer("late", 1, 5, 4)};
  problem.bins = {{/*size=*/10, /*freeUntil=*/2}, {7, 2}, {100, 0}};
  Solution solution = cantFail(solve(problem));
  EXPECT_THAT(solution.bins, ElementsAre(0, 1, 0, mainArena));
  EXPECT_EQ(solution.height, 4);
  EXPECT_TRUE(solution.isOptimal());
}

TEST(Model, CapacityBelowTheLoadNamesTheLargestBuffers) {
  Problem problem;
  problem.buffers = {buffer("a", 0, 2, 1), buffer("b", 1, 2, 6),
                     buffer("c", 1, 3, 5), buffer("d", 2, 3, 4)};
  EXPECT_THAT(cantFail(solve(problem, {Effort::Default, 10})).cannotFit,
              ElementsAre(1, 2));
}

TEST(Model, CapacityRuledOutBySearchNamesOnlyTheCulprits) {
  Problem problem;
  problem.buffers = {buffer("pin", 0, 1, 2), buffer("wide", 0, 1, 5)};
  problem.buffers[0].fixedOffset = 3;
  for (Time time = 1; time < 50; ++time)
    problem.buffers.push_back(buffer("", time, time + 2, 3));
  Solution solution = cantFail(solve(problem, {Effort::Default, 9}));
  EXPECT_EQ(solution.lowerBound, 10);
  EXPECT_THAT(solution.cannotFit, ElementsAre(0, 1));
}

TEST(Model, HugeSizesFitOrOverflow) {
  EXPECT_EQ(cantFail(solve(twoAtOnce(maxBytes / 2))).height, maxBytes);
  expectRefusal(twoAtOnce(maxBytes / 2 + 1), "overflow", {0, 1});
  expectRefusal(twoAtOnce(maxBytes), "overflow", {0, 1});
  expectRefusal(twoAtOnce(INT64_MAX), "overflow", {0});
  Problem problem = twoAtOnce(maxBytes);
  problem.buffers[1].lower = 2;
  EXPECT_EQ(cantFail(solve(problem)).height, maxBytes);
  problem.contiguousLists = {{{0, 1}}};
  expectRefusal(problem, "overflow", {0, 1});
}

TEST(Model, ContradictionsNameTheirBuffers) {
  Problem problem = twoAtOnce();
  problem.buffers[0].fixedOffset = problem.buffers[1].fixedOffset = 4;
  expectRefusal(problem, "fixed offsets make them share bytes", {0, 1});
  problem.contiguousLists = {{{0, 1}}};
  expectRefusal(problem, "cannot keep both their fixed offsets", {0, 1});
  problem.buffers[0].fixedOffset.reset();
  expectRefusal(problem, "below address 0", {0, 1});
  problem.contiguousLists.clear();
  problem.reserved = {{11, 12}};
  expectRefusal(problem, "reserved address", {1});
  problem.buffers[1].alignment = 8;
  expectRefusal(problem, "miss an alignment of 8", {1});

  problem = twoAtOnce();
  problem.unions = {{{{0}, {1, 4}}}};
  problem.conflicts = {{0, 1}};
  expectRefusal(problem, "make them share bytes", {0, 1});
  problem.buffers[0].alignment = problem.buffers[1].alignment = 8;
  expectRefusal(problem, "cannot all be aligned", {0, 1});
  problem.contiguousLists = {{{0, 1}}};
  expectRefusal(problem, "cannot keep every distance", {0, 1});
}

TEST(Model, MalformedProblemsAreRefused) {
  auto expect = [](const char *cause, std::vector<BufferId> buffers,
                   llvm::function_ref<void(Problem &, Buffer &)> spoil) {
    Problem problem = twoAtOnce();
    spoil(problem, problem.buffers[1]);
    expectRefusal(problem, cause, buffers);
  };
  expect("buffer 'b' has a negative size", {1},
         [](Problem &, Buffer &b) { b.size = -1; });
  expect("buffer #1 ends at 0", {1},
         [](Problem &, Buffer &b) { b = buffer("a", 1, 0, 1); });
  expect("buffer #1 has alignment 0", {1},
         [](Problem &, Buffer &b) { b = buffer("", 0, 1, 1, 0); });
  expect("not a part of its lifetime", {1},
         [](Problem &, Buffer &b) { b.gaps = {{0, 2}}; });
  expect("not a part of its bytes", {1},
         [](Problem &, Buffer &b) { b.gaps = {{1, 2, 4, 9}}; });
  expect("two gaps at time 2", {1},
         [](Problem &, Buffer &b) { b.gaps = {{2, 3}, {1, 3}}; });
  expect("#2, which does not exist", {},
         [](Problem &p, Buffer &) { p.allowedOverlaps = {{0, 2}}; });
  expect("for each buffer and stream", {},
         [](Problem &p, Buffer &) { p.order.numStreams = 1; });
  expect("size rule", {}, [](Problem &p, Buffer &) { p.sizeRule = {0, 0}; });
  expect("reserved", {}, [](Problem &p, Buffer &) { p.reserved = {{2, 1}}; });
  expect("bin 0", {}, [](Problem &p, Buffer &) { p.bins = {{-1}}; });
}

TEST(LoadProfile, MatchesAnArray) {
  Dice dice(0);
  std::vector<int64_t> loads(37, 1000);
  stow::LoadProfile profile(loads);
  for (int round = 0; round < 500; ++round) {
    size_t begin = dice.roll(0, 36), end = dice.roll(begin + 1, 37);
    ASSERT_EQ(profile.peak(begin, end),
              *std::max_element(loads.data() + begin, loads.data() + end));
    int64_t amount = dice.roll(-2, 9);
    profile.add(begin, end, amount);
    for (size_t step = begin; step < end; ++step)
      loads[step] += amount;
    ASSERT_EQ(profile.peak(), *std::max_element(loads.begin(), loads.end()));
  }
}
