//===- Solver.cpp - Orders ops for the lowest peak ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Order/Solver.h"

#include "Planning/Order/Checker.h"
#include "Planning/Order/Searches.h"
#include "llvm/ADT/STLExtras.h"

#include <numeric>
#include <queue>

using namespace stow::order;

static void keepIfLower(const Problem &problem, Solution &best,
                        std::vector<OpId> order) {
  int64_t peak = *llvm::max_element(getLoads(problem, order));
  if (peak < best.peak)
    best = {std::move(order), peak};
}

static void tryListOrders(const Problem &problem, Solution &best) {
  std::vector<OpId> guides[] = {
      best.order, orderDepthFirst(problem, /*byNeed=*/false),
      orderDepthFirst(problem, /*byNeed=*/true), orderGreedily(problem)};
  auto tryTightened = [&](const std::vector<OpId> &guide) {
    for (bool defers : {false, true})
      keepIfLower(problem, best, tighten(problem, guide, best.peak, defers));
  };
  for (const std::vector<OpId> &guide : guides) {
    keepIfLower(problem, best, guide);
    tryTightened(guide);
  }
  tryTightened(std::vector<OpId>(best.order));
}

/// Searches the ops around the highest load again, until that stays.
static void searchAroundPeaks(const Problem &problem, Solution &best) {
  constexpr int64_t stepsPerWindow = 2000, stepsPerOp = 20;
  std::vector<OpId> order = best.order;
  std::vector<int64_t> loads = getLoads(problem, order);
  std::priority_queue<std::pair<int64_t, size_t>> highest;
  for (auto [position, load] : llvm::enumerate(loads))
    highest.emplace(load, position);

  Progress progress(problem);
  size_t cursor = 0;
  int64_t steps = 8 * stepsPerWindow + stepsPerOp * order.size();
  auto seek = [&](size_t position) {
    // Passing an op is much cheaper than a step of the search.
    steps -= std::abs(int64_t(position - cursor)) / 16;
    for (; cursor < position; ++cursor)
      progress.run(order[cursor]);
    while (cursor > position)
      progress.undo(order[--cursor]);
  };
  auto lower = [&](size_t position, size_t before, size_t after) {
    int64_t peak = loads[position];
    size_t begin = position - std::min(position, before);
    size_t end = std::min(order.size(), position + after);
    seek(begin);
    int64_t stepsLeft = stepsPerWindow;
    WindowResult result = searchWindow(
        problem, progress,
        llvm::MutableArrayRef(order).slice(begin, end - begin), stepsLeft);
    steps -= stepsPerWindow - std::max<int64_t>(stepsLeft, 0);
    for (; cursor < end; ++cursor) {
      loads[cursor] = progress.run(order[cursor]);
      highest.emplace(loads[cursor], cursor);
    }
    return result.peak < peak;
  };

  while (steps > 0) {
    auto [load, position] = highest.top();
    highest.pop();
    if (load == loads[position] && !lower(position, 8, 8) &&
        !lower(position, 32, 32) && !lower(position, 56, 8) &&
        !lower(position, 8, 56))
      break;
  }
  keepIfLower(problem, best, std::move(order));
}

Solution stow::order::solve(const Problem &problem) {
  Solution best{std::vector<OpId>(problem.ops.size())};
  std::iota(best.order.begin(), best.order.end(), 0);
  if (best.order.empty())
    return {{}, 0, /*isOptimal=*/true};
  best.peak = *llvm::max_element(getLoads(problem, best.order));

  tryListOrders(problem, best);
  if (best.order.size() > maxExactSize)
    searchAroundPeaks(problem, best);
  if (best.order.size() <= maxWindowSize) {
    int64_t steps =
        best.order.size() <= maxExactSize ? INT64_MAX : 1 << maxExactSize;
    Progress start(problem);
    WindowResult result = searchWindow(problem, start, best.order, steps);
    best.peak = result.peak;
    best.isOptimal = result.isOptimal;
  }
  assert(check(problem, best.order) == best.peak);
  return best;
}
