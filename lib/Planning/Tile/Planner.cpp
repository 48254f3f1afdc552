//===- Planner.cpp - Chooses the ops that run slice by slice --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tile/Planner.h"

#include "Planning/Tile/Group.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <limits>

using namespace stow::model;
using namespace stow::tile;

static constexpr double unreachable = std::numeric_limits<double>::infinity();
/// How many more runs are tried along an axis once a way is known.
static constexpr int maxRivals = 8;

namespace {
/// The cheapest way to run the ops before some point within the target.
struct Prefix {
  /// What it adds in the unit that is minimized, and in work.
  double cost = unreachable, work = 0;
  int64_t peak = 0;
  /// Where its last piece starts. Without an axis that is one op, left whole.
  OpId first = 0;
  std::optional<unsigned> axis;
  int64_t size = 0;
};

/// Cuts the ops into runs by dynamic programming, for one target at a time.
class Planner {
public:
  Planner(const Graph &graph, double extraWork)
      : graph(graph), loads(graph), group(graph, loads) {
    for (const Op &op : graph.ops)
      allowance += getWorkWithCopies(graph, op) * extraWork;
  }

  Plan plan(int64_t target);

private:
  bool canEndLoop(OpId op) const;
  void tryLoops(OpId root, OpId lastExcess, int64_t target, double slack);
  bool solve(int64_t target, double slack);
  Plan readPlan();

  const Graph &graph;
  Loads loads;
  Group group;
  double allowance = 0;
  /// Otherwise work is minimized, which leaves most of the allowance.
  bool minimizesSeconds = false;
  std::vector<Prefix> prefixes;
};
} // namespace

bool Planner::canEndLoop(OpId id) const {
  const Op &op = graph.ops[id];
  return !op.isView && !op.isBarrier && !op.axes.empty() &&
         llvm::any_of(op.results, [&](ValueId result) {
           return loads.numUses[result] != 0;
         });
}

/// Tries the runs that end at `root` and reach back to `lastExcess` at least.
/// One that would save less than `slack` is not looked at.
void Planner::tryLoops(OpId root, OpId lastExcess, int64_t target,
                       double slack) {
  Prefix &best = prefixes[root + 1];
  for (unsigned axis : llvm::seq<unsigned>(graph.ops[root].axes.size())) {
    group.start(root, axis);
    int rivals = 0;
    do {
      OpId first = group.getFirst();
      const Prefix &rest = prefixes[first];
      // An op that takes no bytes may as well run ahead of the loop.
      if (first > lastExcess || !group.startsWithMember() ||
          !loads.grows[first] || rest.cost + slack >= best.cost)
        continue;
      if (best.cost != unreachable && ++rivals > maxRivals)
        break;
      double toBeat = best.cost - rest.cost, left = allowance - rest.work;
      if (auto fit = group.fit(
              target, minimizesSeconds
                          ? Overhead{left, toBeat}
                          : Overhead{std::min(left, toBeat), unreachable})) {
        auto [work, seconds] = fit->added;
        best = {rest.cost + (minimizesSeconds ? seconds : work),
                rest.work + work,
                std::max(rest.peak, fit->peak),
                first,
                axis,
                fit->size};
      }
    } while (group.grow());
  }
}

bool Planner::solve(int64_t target, double slack) {
  prefixes.assign(graph.ops.size() + 1, {});
  prefixes.front().cost = 0;
  std::optional<OpId> lastExcess;
  OpId lastReached = 0;
  for (OpId op : llvm::seq<OpId>(OpId(graph.ops.size()))) {
    if (loads.during[op] <= target)
      prefixes[op + 1] = {prefixes[op].cost, prefixes[op].work,
                          std::max(prefixes[op].peak, loads.during[op]), op,
                          std::nullopt};
    else
      lastExcess = op;
    if (lastExcess && op - *lastExcess < Group::maxLength &&
        loads.before[op + 1] - loads.loan.bytes <= target && canEndLoop(op))
      tryLoops(op, *lastExcess, target, slack);
    if (prefixes[op + 1].cost != unreachable)
      lastReached = op + 1;
    else if (op - lastReached > Group::maxLength)
      return false;
  }
  return prefixes.back().cost != unreachable;
}

Plan Planner::readPlan() {
  Plan plan{{}, prefixes.back().peak};
  for (auto end = OpId(graph.ops.size()); end > 0; end = prefixes[end].first) {
    const Prefix &piece = prefixes[end];
    if (!piece.axis)
      continue;
    group.start(end - 1, *piece.axis);
    while (group.getFirst() > piece.first)
      group.grow();
    plan.loops.push_back(group.getLoop(piece.size));
  }
  std::reverse(plan.loops.begin(), plan.loops.end());
  return plan;
}

Plan Planner::plan(int64_t target) {
  int64_t untiled = loads.getPeak();
  if (untiled <= target)
    return {{}, untiled};
  for (bool bySeconds : {true, false}) {
    minimizesSeconds = bySeconds;
    if (target > 0 && solve(target, 0))
      return readPlan();
  }

  // Bisect to within a percent. Loops must gain more than that to be made.
  double slack = allowance / 64;
  int64_t tooLow = target, reached = untiled;
  while (reached - tooLow > reached / 100 + 1) {
    int64_t middle = tooLow + (reached - tooLow) / 2;
    if (solve(middle, slack))
      reached = prefixes.back().peak;
    else
      tooLow = middle;
  }
  if (reached == untiled)
    return {{}, untiled};
  reached += reached / 200;
  if (!solve(reached, 0))
    return {{}, untiled};
  return readPlan();
}

Plan stow::tile::planLoops(const Graph &graph, int64_t target,
                           double extraWork) {
  return Planner(graph, extraWork).plan(target);
}
