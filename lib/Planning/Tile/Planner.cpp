//===- Planner.cpp - Chooses the loops of a block -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tile/Planner.h"

#include "Planning/Tile/Group.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <limits>
#include <map>

using namespace stow::model;
using namespace stow::tile;

static constexpr double unreachable = std::numeric_limits<double>::infinity();

/// The most ops in an ordinary run, which keeps the search linear.
static constexpr int maxLength = 160;

/// How many more runs are tried along an axis once a way is known.
static constexpr int maxRivals = 8;

/// How many runs along an axis are tried with loops inside.
static constexpr int maxNests = 2;

/// How many loops may stand inside each other.
static constexpr int maxDepth = 3;

namespace {
/// The cheapest way to run the ops before some point within the target.
struct Prefix {
  /// What it adds in the unit that is minimized.
  double cost = unreachable;
  Overhead added;
  int64_t peak = 0;

  /// Where its last piece starts. Without an axis that is one op, left whole.
  OpId first = 0;
  std::optional<unsigned> axis;
  Group::Fit fit;
  bool isLong = false, isNest = false;
};

/// A run that is longer than all others, such as a whole model along its batch.
struct LongRun {
  OpId first = 0;
  unsigned axis = 0;
};

/// What is known of one loop body. Models repeat their blocks, and the search
/// comes back to each with other targets.
struct BodyResults {
  int64_t tooLow = 0;
  /// Each stays the cheapest from its own peak up to the target that is given.
  llvm::SmallVector<std::pair<Group::Fit, int64_t>, 2> fits;
};
using BodyCache = llvm::DenseMap<llvm::hash_code, BodyResults>;

/// Cuts the ops into runs by dynamic programming, for one target at a time.
class Planner {
public:
  Planner(const Graph &graph, double extraWork, BodyCache &bodies,
          int depth = 1)
      : graph(graph), loads(graph), group(graph, loads), extraWork(extraWork),
        bodies(bodies), depth(depth) {
    for (const Op &op : graph.ops)
      allowance += getWorkWithCopies(graph, op) * extraWork;
    findLongRuns();
  }

  Plan plan(int64_t target);

private:
  bool canEndLoop(OpId op) const;
  void startRun(OpId root, unsigned axis, bool isLong);
  void growTo(OpId first);
  void findLongRuns();
  Overhead getRoom(OpId root) const;
  void accept(const Group::Fit &fit, bool isLong, bool isNest);
  std::optional<Group::Fit> fitBody(const Loop &loop, int64_t target);
  bool tryNest(int64_t target, bool isLong);
  void tryLoops(OpId root, OpId lastExcess, int64_t target, double slack,
                bool nests);
  void tryLongRuns(OpId root, int64_t target);
  bool solve(int64_t target, double slack);
  Plan readPlan(int64_t target);
  int64_t countWholeBytes(OpId op) const;
  Limit explain(OpId end, const Loop *loop) const;

  const Graph &graph;
  Loads loads;
  Group group;
  double extraWork, allowance = 0;
  BodyCache &bodies;
  int depth;
  /// By root.
  std::multimap<OpId, LongRun> longRuns;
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

void Planner::startRun(OpId root, unsigned axis, bool isLong) {
  group.start(root, axis, isLong ? root + 1 : maxLength,
              isLong ? Split::Joining::Sums : Split::Joining::Shrinking);
}

void Planner::growTo(OpId first) {
  while (group.split.getFirst() > first)
    group.split.grow();
}

/// Follows each large family of axes back from its last few ops.
void Planner::findLongRuns() {
  constexpr int maxRoots = 3;
  if (graph.ops.size() <= maxLength)
    return;
  llvm::DenseMap<int, int> sizes, tried;
  for (const Op &op : graph.ops)
    for (const Axis &axis : op.axes)
      ++sizes[axis.family];

  for (OpId root : llvm::reverse(llvm::seq<OpId>(OpId(graph.ops.size()))))
    for (auto [index, axis] : llvm::enumerate(graph.ops[root].axes)) {
      if (sizes[axis.family] < int(graph.ops.size() / 8) || !canEndLoop(root) ||
          !isOutermost(graph.ops[root], index) ||
          ++tried[axis.family] > maxRoots)
        continue;
      startRun(root, index, /*isLong=*/true);
      OpId first = root;
      for (Split &split = group.split; split.canGrow();) {
        split.grow();
        if (split.getRole(split.getFirst()) == Split::Role::Member)
          first = split.getFirst();
      }
      if (root - first >= maxLength)
        longRuns.insert({root, {first, unsigned(index)}});
    }
}

/// What the group's run may add, and still be the best way to `root`.
Overhead Planner::getRoom(OpId root) const {
  const Prefix &rest = prefixes[group.split.getFirst()];
  double toBeat = prefixes[root + 1].cost - rest.cost;
  double left = allowance - rest.added.work;
  return minimizesSeconds ? Overhead{left, toBeat}
                          : Overhead{std::min(left, toBeat), unreachable};
}

void Planner::accept(const Group::Fit &fit, bool isLong, bool isNest) {
  OpId first = group.split.getFirst(), root = group.split.getRoot();
  Overhead added = prefixes[first].added;
  added += fit.added;
  prefixes[root + 1] = {minimizesSeconds ? added.seconds : added.work,
                        added,
                        std::max(prefixes[first].peak, fit.peak),
                        first,
                        group.split.getAxisIndex(root),
                        fit,
                        isLong,
                        isNest};
}

/// Equal for loops whose bodies have the same shapes and flow of data.
static llvm::hash_code hashBody(const Graph &graph, const Loop &loop) {
  llvm::hash_code hash(0);
  OpId first = loop.members.front().op;
  for (const Member &member : loop.members) {
    const Op &op = graph.ops[member.op];
    hash = llvm::hash_combine(hash, member.op - first, member.axis,
                              member.window.size, op.axes.size(),
                              int64_t(op.work));
    for (const Use &use : op.uses) {
      const Value &value = graph.values[use.value];
      hash = llvm::hash_combine(
          hash, llvm::ArrayRef(value.shape), value.bytes, use.mayOverwrite,
          std::max(value.producer.value_or(-1) - first, -1));
    }
  }
  for (const Output &output : loop.outputs)
    hash =
        llvm::hash_combine(hash, *graph.values[output.value].producer - first);
  return hash;
}

/// The peak of one trip, and what its own loops add to it.
std::optional<Group::Fit> Planner::fitBody(const Loop &loop, int64_t target) {
  llvm::hash_code key = llvm::hash_combine(hashBody(graph, loop), depth);
  const BodyResults &known = bodies[key];
  if (target <= known.tooLow)
    return std::nullopt;
  for (const auto &[fit, highest] : known.fits)
    if (fit.peak <= target && target <= highest)
      return fit;

  Graph body = getBody(graph, loop);
  Planner inner(body, depth == 1 ? extraWork * bodyWorkFactor : extraWork,
                bodies, depth + 1);
  if (!inner.solve(target, inner.allowance / 64)) {
    bodies[key].tooLow = target;
    return std::nullopt;
  }
  Group::Fit fit{0, inner.prefixes.back().peak, inner.prefixes.back().added};
  bodies[key].fits.emplace_back(fit, target);
  return fit;
}

/// Tries the group's run with loops inside. Tells whether it got that far.
bool Planner::tryNest(int64_t target, bool isLong) {
  std::optional<Group::Fit> fit = group.fitAroundBody(target, extraWork);
  if (!fit)
    return false;
  const Loop &loop = *group.getLoop(fit->size);
  if (std::optional<Group::Fit> trip =
          fitBody(loop, target - loop.wholeBytes)) {
    fit->peak = std::max(fit->peak, loop.wholeBytes + trip->peak);
    fit->added += {trip->added.work * double(loop.trips),
                   trip->added.seconds * double(loop.trips)};
    if (fit->added.isBelow(getRoom(group.split.getRoot())))
      accept(*fit, isLong, /*isNest=*/true);
  }
  return true;
}

/// Tries the runs that end at `root` and reach back to `lastExcess` at least.
/// One that would save less than `slack` is not looked at.
void Planner::tryLoops(OpId root, OpId lastExcess, int64_t target, double slack,
                       bool nests) {
  const Prefix &best = prefixes[root + 1];
  Split &split = group.split;
  for (unsigned axis : llvm::seq<unsigned>(graph.ops[root].axes.size())) {
    if (!isOutermost(graph.ops[root], axis))
      continue;
    startRun(root, axis, /*isLong=*/false);
    for (int tries = 0; tries < (nests ? maxNests : maxRivals); split.grow()) {
      OpId first = split.getFirst();
      // An op that takes no bytes may as well run ahead of the loop.
      if (first <= lastExcess && split.getRole(first) == Split::Role::Member &&
          loads.grows[first] && prefixes[first].cost + slack < best.cost) {
        tries += nests ? tryNest(target, /*isLong=*/false)
                       : best.cost != unreachable;
        if (auto fit = nests ? std::nullopt : group.fit(target, getRoom(root)))
          accept(*fit, /*isLong=*/false, /*isNest=*/false);
      }
      if (!split.canGrow())
        break;
    }
  }
}

void Planner::tryLongRuns(OpId root, int64_t target) {
  for (auto [end, run] : llvm::make_range(longRuns.equal_range(root))) {
    if (prefixes[run.first].cost >= prefixes[root + 1].cost)
      continue;
    startRun(root, run.axis, /*isLong=*/true);
    growTo(run.first);
    if (std::optional<Group::Fit> fit = group.fit(target, getRoom(root)))
      accept(*fit, /*isLong=*/true, /*isNest=*/false);
    else if (prefixes[root + 1].cost == unreachable && depth < maxDepth)
      tryNest(target, /*isLong=*/true);
  }
}

bool Planner::solve(int64_t target, double slack) {
  prefixes.assign(graph.ops.size() + 1, {});
  prefixes.front().cost = 0;
  std::optional<OpId> lastExcess;
  OpId lastReached = 0;
  for (OpId op : llvm::seq<OpId>(OpId(graph.ops.size()))) {
    Prefix &next = prefixes[op + 1];
    if (loads.during[op] <= target)
      next = {prefixes[op].cost, prefixes[op].added,
              std::max(prefixes[op].peak, loads.during[op]), op};
    else
      lastExcess = op;

    if (lastExcess && loads.before[op + 1] - loads.loan.bytes <= target &&
        canEndLoop(op)) {
      bool isNear = op - std::min(*lastExcess, lastReached) < maxLength;
      if (isNear)
        tryLoops(op, *lastExcess, target, slack, /*nests=*/false);
      if (isNear && next.cost == unreachable && depth < maxDepth)
        tryLoops(op, *lastExcess, target, slack, /*nests=*/true);
      tryLongRuns(op, target);
    }
    if (next.cost != unreachable)
      lastReached = op + 1;
  }
  return prefixes.back().cost != unreachable;
}

/// The bytes at an op that no loop round it could do without.
int64_t Planner::countWholeBytes(OpId id) const {
  auto isSplit = [&](OpId op) {
    return !graph.ops[op].axes.empty() || graph.ops[op].isView;
  };
  int64_t bytes = loads.before[id];
  llvm::SmallDenseSet<ValueId> seen;
  for (const Use &use : graph.ops[id].uses)
    if (ValueId buffer = graph.values[use.value].buffer;
        loads.ownBytes[buffer] != 0 &&
        isSplit(*graph.values[buffer].producer) &&
        isSplit(loads.lastUser[buffer]) && seen.insert(buffer).second)
      bytes -= loads.ownBytes[buffer];
  for (ValueId result : graph.ops[id].results)
    bytes += isSplit(loads.lastUser[result]) ? 0 : loads.ownBytes[result];
  return std::min(bytes, loads.during[id]);
}

/// For the piece that ends before `end`, with its loop if it has one.
Limit Planner::explain(OpId end, const Loop *loop) const {
  using Cause = Limit::Cause;
  OpId id = end - 1;
  const Op &op = graph.ops[id];
  Limit limit{id, Cause::TooMuchWork,
              loop ? prefixes[end].fit.peak : loads.during[id],
              loop ? loop->wholeBytes : countWholeBytes(id)};
  if (op.isBarrier)
    limit.cause = Cause::Barrier;
  else if (op.axes.empty())
    limit.cause = Cause::NoAxis;
  else if (loop &&
           (!loop->rings.empty() || loop->members.back().window.size == 1))
    limit.cause = Cause::ThinnestSlices;
  else if (limit.wholeBytes >= limit.bytes / 2)
    limit.cause = Cause::WholeTensors;
  return limit;
}

Plan Planner::readPlan(int64_t target) {
  Plan plan{{}, prefixes.back().peak};
  int64_t nearPeak = std::max(plan.peak - plan.peak / 100, target + 1);
  for (auto end = OpId(graph.ops.size()); end > 0; end = prefixes[end].first) {
    const Prefix &piece = prefixes[end];
    if (!piece.axis) {
      if (loads.during[end - 1] >= nearPeak && loads.grows[end - 1])
        plan.limits.push_back(explain(end, nullptr));
      continue;
    }
    startRun(end - 1, *piece.axis, piece.isLong);
    growTo(piece.first);
    Loop &loop = plan.loops.emplace_back(*group.getLoop(piece.fit.size));
    if (piece.isNest)
      loop.bodyTarget = std::max(plan.peak, target) - loop.wholeBytes;
    if (piece.fit.peak >= nearPeak)
      plan.limits.push_back(explain(end, &loop));
  }
  std::reverse(plan.loops.begin(), plan.loops.end());
  std::reverse(plan.limits.begin(), plan.limits.end());
  return plan;
}

Plan Planner::plan(int64_t target) {
  int64_t untiled = loads.getPeak();
  if (untiled <= target)
    return {{}, untiled};
  for (bool bySeconds : {true, false}) {
    minimizesSeconds = bySeconds;
    if (target > 0 && solve(target, 0))
      return readPlan(target);
  }

  // Bisect to within a percent. Loops must gain more than that to be made.
  double slack = allowance / 64;
  int64_t tooLow = target, reached = untiled;
  solve(untiled, 0);
  std::vector<Prefix> lowest = prefixes;
  while (reached - tooLow > reached / 100 + 1) {
    int64_t middle = tooLow + (reached - tooLow) / 2;
    if (solve(middle, slack)) {
      reached = prefixes.back().peak;
      lowest = prefixes;
    } else {
      tooLow = middle;
    }
  }
  if (reached == untiled || !solve(reached + reached / 200, 0))
    prefixes = std::move(lowest);
  return readPlan(target);
}

Plan stow::tile::planLoops(const Graph &graph, int64_t target,
                           double extraWork) {
  BodyCache bodies;
  return Planner(graph, extraWork, bodies).plan(target);
}
