//===- WindowTest.cpp - Windows hold what their readers need --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tile/Window.h"

#include <gtest/gtest.h>
#include <random>

using namespace stow::tile;

namespace {
class WindowTest : public testing::Test {
protected:
  int64_t pick(int64_t low, int64_t high) {
    return low + int64_t(random() % (high - low + 1));
  }

  std::mt19937 random{7};
};
} // namespace

static bool holds(const Window &window, int64_t trip, int64_t position) {
  int64_t start = window.getStart(trip);
  return start <= position && position < start + window.size;
}

TEST_F(WindowTest, CutsCoverTheAxis) {
  for (int64_t extent = 1; extent < 40; ++extent) {
    for (int64_t size = 1; size <= extent; ++size) {
      int64_t trips = (extent + size - 1) / size;
      Window window = Window::cut(extent, size);
      EXPECT_TRUE(window.covers(extent, trips));
      EXPECT_EQ(window.partitions(extent, trips), extent % size == 0);
    }
  }
}

TEST_F(WindowTest, JoinedReadsStayInBoundsAndMissNothing) {
  for (int round = 0; round < 5000; ++round) {
    int64_t extent = pick(2, 30), size = pick(1, extent), source = pick(1, 60);
    int64_t stride = pick(1, 3);
    Window window = Window::cut(extent, size);
    Access accesses[] = {{0, stride, pick(-6, 6), pick(1, 5)},
                         {0, stride, pick(-6, 6), pick(1, 5)}};
    Window hull = window.read(accesses[0], source)
                      ->join(*window.read(accesses[1], source), source);
    for (int64_t trip = 0; trip * size < extent; ++trip) {
      ASSERT_GE(hull.getStart(trip), 0);
      ASSERT_LE(hull.getStart(trip) + hull.size, source);
      for (const Access &access : accesses) {
        Window read = *window.read(access, source);
        ASSERT_TRUE(holds(hull, trip, read.getStart(trip)));
        ASSERT_TRUE(holds(hull, trip, read.getStart(trip) + read.size - 1));
        int64_t begin = window.getStart(trip) * stride + access.offset;
        int64_t end = begin + (size - 1) * stride + access.span;
        for (int64_t at = std::max<int64_t>(begin, 0);
             at < std::min(end, source); ++at)
          ASSERT_TRUE(holds(read, trip, at));
      }
    }
  }
}

TEST_F(WindowTest, SpreadReadsMissNothing) {
  for (int round = 0; round < 5000; ++round) {
    int64_t source = pick(1, 20), gap = pick(1, 4), low = pick(0, 5);
    int64_t size = gap * pick(1, 5);
    int64_t extent = std::max(size, low + source * gap + pick(0, 5));
    Window window = Window::cut(extent, size);
    Window read = *window.read({0, 1, -low, 1, gap, true}, source);
    for (int64_t trip = 0; trip * size < extent; ++trip)
      for (int64_t row = 0; row < source; ++row)
        ASSERT_TRUE(!holds(window, trip, low + row * gap) ||
                    holds(read, trip, row));
  }
}

TEST_F(WindowTest, AMergedAxisSplitsOnlyBetweenItsRows) {
  Access merged{0, 1, 0, 1, 8};
  EXPECT_EQ(Window::cut(32, 16).read(merged, 4), Window::cut(4, 2));
  EXPECT_FALSE(Window::cut(32, 4).read(merged, 4));
}
