//===- PlannerTest.cpp - The choice of loops ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tile/Planner.h"

#include <gtest/gtest.h>

using namespace stow::model;
using namespace stow::tile;

static constexpr int64_t rows = 64;

/// A chain of ops on 64 rows of the given widths, each of which reads `span`
/// rows for one of its own.
static Graph makeChain(const std::vector<int64_t> &widths, int64_t span = 1) {
  Graph graph;
  graph.values.push_back({{rows}, rows});
  for (int64_t width : widths) {
    auto input = ValueId(graph.values.size() - 1);
    graph.values.push_back(
        {{rows}, rows * width, nullptr, input + 1, OpId(graph.ops.size())});
    Axis axis{0, rows, false, false, 1, {0}, {Access{0, 1, -span / 2, span}}};
    graph.ops.push_back({{{input}}, {input + 1}, {axis}, 1e6, 1e-3});
  }
  graph.reusesInputs = false;
  graph.secondsPerOperation = 1e-9;
  Op &exit = graph.ops.emplace_back();
  exit.uses = {{ValueId(widths.size())}};
  exit.isBarrier = true;
  return graph;
}

static int64_t getSliceSize(const Loop &loop) {
  return loop.members.back().window.size;
}

TEST(TilePlanner, LeavesAGraphThatFits) {
  EXPECT_TRUE(planLoops(makeChain({100, 1}), rows * 101, 0.1).loops.empty());
}

TEST(TilePlanner, TakesTheLargestSlicesWithinTheTarget) {
  for (int64_t size : {32, 16, 8, 4, 2, 1}) {
    Plan plan = planLoops(makeChain({100, 1}), rows + size * 101, 0.1);
    ASSERT_EQ(plan.loops.size(), 1U);
    EXPECT_EQ(getSliceSize(plan.loops[0]), size);
    EXPECT_EQ(plan.peak, rows + size * 101);
  }
}

TEST(TilePlanner, TilesOnlyWhatExceedsTheTarget) {
  Plan plan = planLoops(makeChain({10, 1, 100, 1, 10, 1}), rows * 20, 0.1);
  ASSERT_EQ(plan.loops.size(), 1U);
  ASSERT_EQ(plan.loops[0].members.size(), 2U);
  EXPECT_EQ(plan.loops[0].members[0].op, 2);
}

TEST(TilePlanner, KeepsHalosWithinTheAllowance) {
  // Slices of n rows compute n + 2 rows of the first op, half of the work.
  Graph graph = makeChain({100, 1}, 3);
  Loop loop = planLoops(graph, 0, 0.6).loops.at(0);
  EXPECT_EQ(getSliceSize(loop), 2);
  EXPECT_TRUE(loop.rings.empty());
  // Trips count as work too.
  EXPECT_TRUE(planLoops(graph, 0, 1e-6).loops.empty());
}

TEST(TilePlanner, KeepsRowsInARingIfHalosAreTooDear) {
  for (double allowance : {0.1, 0.01}) {
    Loop loop = planLoops(makeChain({100, 1}, 3), 0, allowance).loops.at(0);
    EXPECT_EQ(getSliceSize(loop), 1);
    ASSERT_EQ(loop.rings.size(), 1U);
    EXPECT_EQ(loop.rings[0].size, 3);
  }
}

TEST(TilePlanner, ReachesEveryPeakOfALongChain) {
  std::vector<int64_t> widths;
  for (int layer = 0; layer < 300; ++layer)
    widths.insert(widths.end(), {1000, 1});
  EXPECT_LE(planLoops(makeChain(widths), 0, 0.1).peak, 1001 + 3 * rows);
}
