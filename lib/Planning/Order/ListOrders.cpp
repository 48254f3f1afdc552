//===- ListOrders.cpp - Good orders in near-linear time -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Order/Searches.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <queue>

using namespace stow::order;
using OpList = llvm::SmallVector<OpId, 2>;

/// Calls `run` on `root` and its ancestors, each after its predecessors, except
/// on those that `hasRun` by then.
template <typename PredecessorsFn, typename HasRunFn, typename RunFn>
static void runWithAncestors(OpId root, PredecessorsFn getPredecessors,
                             HasRunFn hasRun, RunFn run) {
  llvm::SmallVector<std::pair<OpId, unsigned>> stack = {{root, 0}};
  while (!stack.empty()) {
    auto [op, next] = stack.back();
    llvm::ArrayRef<OpId> predecessors = getPredecessors(op);
    if (hasRun(op)) {
      stack.pop_back();
    } else if (next < predecessors.size()) {
      ++stack.back().second;
      stack.emplace_back(predecessors[next], 0);
    } else {
      run(op);
    }
  }
}

static std::vector<OpList> getSuccessors(const Problem &problem) {
  std::vector<OpList> successors(problem.ops.size());
  for (auto [id, op] : llvm::enumerate(problem.ops))
    for (OpId predecessor : op.predecessors)
      successors[predecessor].push_back(id);
  return successors;
}

std::vector<OpId> stow::order::orderDepthFirst(const Problem &problem,
                                               bool byNeed) {
  size_t numOps = problem.ops.size();
  std::vector<OpList> successors = getSuccessors(problem), sorted(numOps);
  std::vector<int64_t> need(numOps), left(numOps);
  for (auto [id, op] : llvm::enumerate(problem.ops)) {
    sorted[id] = op.predecessors;
    llvm::sort(sorted[id], [&](OpId a, OpId b) {
      return std::pair(byNeed ? left[a] - need[a] : 0, a) <
             std::pair(byNeed ? left[b] - need[b] : 0, b);
    });
    int64_t held = 0;
    for (OpId predecessor : sorted[id]) {
      need[id] = std::max(need[id], held + need[predecessor]);
      held += left[predecessor];
    }
    for (TensorId output : op.outputs)
      left[id] += problem.tensors[output].bytes;
    need[id] = std::max(need[id], held + left[id] + op.scratch);
  }

  std::vector<OpId> order;
  llvm::BitVector hasRun(numOps);
  for (OpId root : llvm::seq<OpId>(numOps))
    if (successors[root].empty())
      runWithAncestors(
          root, [&](OpId op) -> OpList & { return sorted[op]; },
          [&](OpId op) { return hasRun.test(op); },
          [&](OpId op) {
            hasRun.set(op);
            order.push_back(op);
          });
  return order;
}

namespace {
/// Builds an order group by group. A group is an op with those ancestors that
/// serve it alone and read nothing else, such as the fill of its accumulator.
/// It is named by its last op.
class OrderBuilder {
public:
  explicit OrderBuilder(const Problem &problem);

  struct Cost {
    int64_t growth, load;
  };
  Cost getCost(OpId group);
  void run(OpId group);

  bool isGroup(OpId op) const { return groupOf[op] == op; }
  bool hasRun(OpId group) const { return done[group]; }

  /// The groups that must run before each group.
  std::vector<OpList> predecessors;
  /// The ready groups whose cost may have dropped since they were last taken.
  std::vector<OpId> changed;
  std::vector<OpId> order;

private:
  const Problem &problem;
  Progress progress;
  std::vector<OpList> successors, members;
  std::vector<OpId> groupOf;
  std::vector<unsigned> numBlockers;
  /// The exclusive or of the readers that a tensor waits for.
  std::vector<OpId> waitingReaders;
  llvm::BitVector done;
};
} // namespace

OrderBuilder::OrderBuilder(const Problem &problem)
    : predecessors(problem.ops.size()), problem(problem), progress(problem),
      successors(getSuccessors(problem)), members(problem.ops.size()),
      groupOf(problem.ops.size()), numBlockers(problem.ops.size()),
      waitingReaders(problem.tensors.size()), done(problem.ops.size()) {
  // A group is priced again and again, so it stays small.
  constexpr size_t maxGroupSize = 16;
  for (auto [id, op] : llvm::enumerate(problem.ops)) {
    groupOf[id] = id;
    for (OpId before : op.predecessors) {
      if (successors[before].size() > 1 || !predecessors[before].empty() ||
          members[id].size() + members[before].size() >= maxGroupSize) {
        predecessors[id].push_back(before);
        continue;
      }
      for (OpId member : members[before])
        groupOf[member] = id;
      members[id].append(members[before]);
    }
    members[id].push_back(id);
    numBlockers[id] = predecessors[id].size();
    for (TensorId input : op.inputs)
      waitingReaders[input] ^= id;
  }
  for (OpId op : llvm::seq<OpId>(problem.ops.size()))
    if (isGroup(op) && numBlockers[op] == 0)
      changed.push_back(op);
}

OrderBuilder::Cost OrderBuilder::getCost(OpId group) {
  Cost cost = {-progress.getLiveBytes(), 0};
  for (OpId op : members[group])
    cost.load = std::max(cost.load, progress.run(op));
  cost.growth += progress.getLiveBytes();
  for (OpId op : llvm::reverse(members[group]))
    progress.undo(op);
  return cost;
}

void OrderBuilder::run(OpId group) {
  done.set(group);
  for (OpId op : members[group]) {
    progress.run(op);
    order.push_back(op);
    for (TensorId input : problem.ops[op].inputs) {
      OpId waiting = waitingReaders[input] ^= op;
      if (progress.getNumWaiting(input) == 1 &&
          numBlockers[groupOf[waiting]] == 0)
        changed.push_back(groupOf[waiting]);
    }
  }
  for (OpId successor : successors[group])
    if (--numBlockers[successor] == 0)
      changed.push_back(successor);
}

std::vector<OpId> stow::order::orderGreedily(const Problem &problem) {
  OrderBuilder builder(problem);
  using Entry = std::pair<int64_t, OpId>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
  while (builder.order.size() < problem.ops.size()) {
    for (OpId group : std::exchange(builder.changed, {}))
      if (!builder.hasRun(group))
        ready.emplace(builder.getCost(group).growth, group);
    OpId group = ready.top().second;
    ready.pop();
    if (!builder.hasRun(group))
      builder.run(group);
  }
  return std::move(builder.order);
}

std::vector<OpId> stow::order::tighten(const Problem &problem,
                                       llvm::ArrayRef<OpId> guide,
                                       int64_t ceiling, bool defers) {
  OrderBuilder builder(problem);
  std::vector<OpId> positions(guide.size());
  for (auto [position, op] : llvm::enumerate(guide))
    positions[op] = position;
  for (OpList &predecessors : builder.predecessors)
    llvm::sort(predecessors,
               [&](OpId a, OpId b) { return positions[a] < positions[b]; });

  auto run = [&](OpId group) {
    builder.run(group);
    while (!builder.changed.empty())
      for (OpId other : std::exchange(builder.changed, {})) {
        if (builder.hasRun(other))
          continue;
        OrderBuilder::Cost cost = builder.getCost(other);
        if (cost.growth <= 0 && cost.load < ceiling)
          builder.run(other);
      }
  };
  auto demand = [&](OpId group) {
    runWithAncestors(
        group, [&](OpId op) -> OpList & { return builder.predecessors[op]; },
        [&](OpId op) { return builder.hasRun(op); }, run);
  };

  // With `defers`, only an op that frees a tensor runs where the guide has it.
  Progress guided(problem);
  for (OpId op : guide) {
    int64_t before = guided.getLiveBytes();
    guided.run(op);
    int64_t made = 0;
    for (TensorId output : problem.ops[op].outputs)
      made += problem.tensors[output].bytes;
    if (builder.isGroup(op) &&
        (!defers || guided.getLiveBytes() - before < made))
      demand(op);
  }
  for (OpId op : guide)
    if (builder.isGroup(op))
      demand(op);
  return std::move(builder.order);
}
