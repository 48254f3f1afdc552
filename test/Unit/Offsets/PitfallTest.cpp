//===- PitfallTest.cpp - Cases that other planners get wrong --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Reference.h"

#include "Planning/Offsets/Somas.h"
#include "gmock/gmock.h"

using namespace stow::offsets;
using namespace stow::offsets::test;
using testing::ElementsAre;

static Solution solved(std::vector<Buffer> buffers, Problem problem = {},
                       const SolverOptions &options = {}) {
  problem.buffers = std::move(buffers);
  Solution solution = cantFail(solve(problem, options));
  EXPECT_EQ(referenceHeight(problem, solution), solution.height);
  return solution;
}

static Buffer fixedAt(Bytes offset, Buffer buffer) {
  buffer.fixedOffset = offset;
  return buffer;
}

static const SolverOptions somas = {Effort::Default, {}, Strategy::Somas};

TEST(Pitfall, EqualAndNestedRangesOverlapEitherWayRound) {
  auto collide = [](AddressRange a, AddressRange b) {
    Problem inSpace, inTime;
    inSpace.buffers = {buffer("a", 0, 1, a.end - a.begin),
                       buffer("b", 0, 1, b.end - b.begin)};
    inTime.buffers = {buffer("a", a.begin, a.end, 1),
                      buffer("b", b.begin, b.end, 1)};
    return errorToBool(check(inSpace, {{a.begin, b.begin}}).takeError()) +
           errorToBool(check(inTime, {{0, 0}}).takeError());
  };
  EXPECT_EQ(collide({0, 8}, {0, 8}), 2);
  EXPECT_EQ(collide({2, 4}, {0, 8}), 2);
  EXPECT_EQ(collide({0, 8}, {2, 4}), 2);
  EXPECT_EQ(collide({0, 8}, {8, 12}), 0);
}

TEST(Pitfall, OverlappingLifetimesLoadOnlyTheirIntersection) {
  for (auto [lower, upper] : {std::pair(4, 12), std::pair(2, 4)}) {
    for (Time time = 0; time < 12; ++time) {
      Solution solution =
          solved({buffer("a", 0, 8, 1), buffer("b", lower, upper, 1),
                  buffer("probe", time, time + 1, 1)});
      EXPECT_EQ(solution.height == 3,
                lower <= time && time < std::min(upper, 8));
    }
  }
}

TEST(Pitfall, WorkspaceOfTheFirstStepConflictsWithAnotherStream) {
  Problem problem;
  problem.order = {2, /*ready=*/{0, 0, 0, 0}, /*done=*/{1, 0, 0, 1}};
  EXPECT_EQ(
      solved({buffer("workspace", 0, 1, 512), buffer("output", 1, 2, 512)},
             problem)
          .height,
      1024);
}

TEST(Pitfall, ChainedUnionsKeepEveryConflictAndTheLargestSize) {
  Problem problem;
  problem.unions = {{{{0}, {1}}}, {{{1}, {2}}}};
  Solution solution =
      solved({buffer("a", 0, 2, 512), buffer("b", 1, 3, 1024),
              buffer("c", 2, 6, 1024), buffer("late", 4, 5, 512)},
             problem);
  EXPECT_EQ(solution.offsets[0], solution.offsets[2]);
  EXPECT_EQ(solution.height, 1536);
}

TEST(Pitfall, UnionMemberStaysInItsList) {
  Problem problem;
  problem.unions = {{{{0}, {1}}}};
  problem.contiguousLists = {{{1, 2}}};
  EXPECT_THAT(
      solved({buffer("x", 0, 2, 8), buffer("y", 1, 3, 8), buffer("z", 1, 3, 4)},
             problem)
          .offsets,
      ElementsAre(0, 0, 8));
}

TEST(Pitfall, ListsWithACommonMemberAreMergedOrRefused) {
  Problem problem;
  problem.buffers = {buffer("a", 0, 1, 4), buffer("b", 0, 1, 4),
                     buffer("c", 0, 1, 4)};
  problem.contiguousLists = {{{0, 1}}, {{1, 2}}};
  EXPECT_THAT(cantFail(solve(problem)).offsets, ElementsAre(0, 4, 8));
  problem.contiguousLists = {{{0, 1}}, {{0, 2}}};
  EXPECT_EQ(toString(solve(problem).takeError()),
            "buffers 'b' and 'c' conflict, but unions and contiguous lists "
            "make them share bytes");
  problem.contiguousLists = {{{0, 1}}, {{2, 1}}};
  EXPECT_THAT(toString(solve(problem).takeError()),
              testing::StartsWith("buffers 'a' and 'c' conflict"));
}

TEST(Pitfall, ListTakesAnExactFit) {
  Problem problem;
  problem.contiguousLists = {{{0, 1}}};
  for (const SolverOptions &options : {SolverOptions(), somas}) {
    EXPECT_THAT(solved({buffer("a", 0, 1, 4), buffer("b", 0, 1, 4),
                        fixedAt(8, buffer("obstacle", 0, 1, 8))},
                       problem, options)
                    .offsets,
                ElementsAre(0, 4, 8));
    // Only the member that conflicts must keep clear.
    EXPECT_EQ(solved({buffer("a", 1, 2, 4), buffer("b", 0, 2, 4),
                      fixedAt(0, buffer("obstacle", 0, 1, 4))},
                     problem, options)
                  .height,
              8);
  }
}

TEST(Pitfall, EverySlabFollowsTheFitRule) {
  // The second slab, [20, 40), has the holes [20, 30) and [35, 40).
  Problem problem;
  problem.buffers = {buffer("first", 0, 2, 20), buffer("second", 0, 1, 20),
                     fixedAt(30, buffer("obstacle", 1, 2, 5)),
                     buffer("probe", 1, 2, 4)};
  Footprints footprints(problem);
  Model model;
  Membership membership;
  cantFail(buildModel(footprints, model, membership));
  auto probe = [&](SomasRun::Fit fit) {
    StepLimit stepLimit(INT64_MAX);
    return runSomas(PieceTree(model), BlockSorter(model),
                    {SomasRun::Size, fit, /*sharedObjects=*/true}, maxBytes,
                    stepLimit)
        .offsets[3];
  };
  EXPECT_EQ(probe(SomasRun::Tightest), 35);
  EXPECT_EQ(probe(SomasRun::Lowest), 20);
  EXPECT_EQ(probe(SomasRun::Highest), 35);
  EXPECT_EQ(probe(SomasRun::Loosest), 20);
}

TEST(Pitfall, ClosesTheGapThatGreedyPortfoliosLeave) {
  std::vector<Buffer> buffers = {buffer("a", 0, 1, 4), buffer("b", 2, 4, 2),
                                 buffer("c", 3, 4, 3), buffer("d", 0, 3, 1),
                                 buffer("e", 0, 4, 3)};
  EXPECT_EQ(solved(buffers, {}, somas).height, 10);
  Solution solution = solved(buffers);
  EXPECT_EQ(solution.height, 8);
  EXPECT_TRUE(solution.isOptimal());
}

TEST(Pitfall, UnionsAndStreamsGiveTheSamePlanEveryTime) {
  Dice dice(4);
  Problem problem = randomRectangles(dice, 4000, 1000, 1000);
  for (BufferId id = 0; id < 100; id += 2)
    problem.unions.push_back({{{id}, {id + 1}}});
  addRandomStreams(dice, problem, 3);
  SolverOptions options = {Effort::Low};
  std::vector<Bytes> first = cantFail(solve(problem, options)).offsets;
  for (unsigned threads : {1, 2}) {
    options.threads = threads;
    EXPECT_EQ(cantFail(solve(problem, options)).offsets, first);
  }
}

TEST(Pitfall, BoundKnowsStreamsAndUnions) {
  Problem streams;
  streams.order = {2, /*ready=*/{0, 0, 0, 0}, /*done=*/{1, 0, 0, 1}};
  EXPECT_EQ(solved({buffer("a", 0, 1, 8), buffer("b", 1, 2, 8)}, streams,
                   {Effort::Low})
                .lowerBound,
            16);
  Problem unions;
  unions.unions = {{{{0}, {1}}}};
  EXPECT_EQ(
      solved({buffer("a", 0, 2, 8), buffer("b", 1, 4, 8), buffer("c", 3, 4, 4)},
             unions, {Effort::Low})
          .lowerBound,
      12);
}

TEST(Pitfall, BillionsOfConflictsNeedNoMatrix) {
  // Two streams that never meet, each with one buffer at a time.
  Problem problem;
  problem.order.numStreams = 2;
  for (uint32_t time = 0; time < 100'000; ++time) {
    problem.buffers.push_back(buffer("", time, time + 1, 64));
    for (uint32_t stream : {0, 1}) {
      bool isOwn = stream == time % 2;
      problem.order.ready.push_back(isOwn ? time / 2 : 0);
      problem.order.done.push_back(isOwn ? time / 2 + 1 : 0);
    }
  }
  Solution solution = cantFail(solve(problem));
  EXPECT_EQ(solution.height, 128);
  EXPECT_TRUE(solution.isOptimal());
}
