//===- Loop.cpp - The body and the price of a loop ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tile/Loop.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

using namespace stow::model;
using namespace stow::tile;

/// What starting an op on a slice costs, in scalar operations.
static constexpr double workPerStart = 16;

/// The elements that a back end is taken to work on at once.
static constexpr int64_t vectorLanes = 16;

static constexpr double workPerCopy = 0.5;

static double countElements(const Value &value) {
  double count = value.isEmpty ? 0 : 1;
  for (int64_t extent : value.shape)
    count *= double(extent);
  return count;
}

double stow::tile::getWorkWithCopies(const Graph &graph, const Op &op) {
  if (op.isView || op.results.empty())
    return 0;
  return std::max(op.work,
                  workPerCopy * countElements(graph.values[op.results[0]]));
}

static Overhead getOverhead(const Graph &graph, const Member &member,
                            double runs) {
  const Op &op = graph.ops[member.op];
  const Axis &axis = op.axes[member.axis];
  auto size = double(member.window.size);
  double share = size * runs / double(axis.extent);
  if (axis.isInnermost)
    share += std::max(1 / size - 1 / double(std::min(axis.extent, vectorLanes)),
                      0.0);
  double repeated = std::max(share - 1, 0.0);
  Overhead added{getWorkWithCopies(graph, op) * repeated + workPerStart * runs,
                 op.seconds * repeated};

  // Each run goes through the operands that are not split.
  double rereadBytes = 0;
  for (auto [use, access] : llvm::zip(op.uses, axis.accesses))
    rereadBytes +=
        access || op.isView ? 0 : double(graph.values[use.value].bytes);
  added.seconds =
      std::max(added.seconds,
               rereadBytes * runs * graph.secondsPerByte - op.seconds) +
      workPerStart * runs * graph.secondsPerOperation;
  if (axis.isSum)
    added.work +=
        workPerCopy * (runs - 1) * countElements(graph.values[op.results[0]]);
  return added;
}

Overhead stow::tile::getOverhead(const Graph &graph, const Loop &loop) {
  Overhead added;
  for (const Member &member : loop.members)
    added +=
        ::getOverhead(graph, member, double(loop.stages[member.stage].count));
  // Each stage asks on each trip whether it is its turn.
  if (loop.stages.size() > 1)
    added.work += double(loop.trips) * double(loop.stages.size());
  return added;
}

/// Takes out of `op` the axes that its slices along `split` no longer have.
static void dropAxes(Op &op, const Axis &split, int64_t size) {
  auto sharesDimension = [&](const Axis &axis) {
    return llvm::any_of(llvm::zip(axis.accesses, split.accesses),
                        [](auto pair) {
                          auto [first, second] = pair;
                          return first && second && first->dim == second->dim;
                        });
  };
  bool keepsSums = true;
  llvm::erase_if(op.axes, [&](const Axis &axis) {
    bool isSplit = axis.loop == split.loop;
    bool isLost =
        isSplit || sharesDimension(axis) || (axis.isSum && !keepsSums);
    keepsSums &= !axis.isSum || !isLost || (isSplit && size == 1);
    return isLost;
  });
}

Graph stow::tile::getBody(const Graph &graph, const Loop &loop) {
  Graph body{{},
             {},
             graph.reusesInputs,
             graph.secondsPerOperation,
             graph.secondsPerByte};
  body.ops.reserve(loop.members.size() + 1);
  llvm::SmallDenseMap<ValueId, ValueId, 64> ids;
  auto getId = [&](ValueId outer) {
    auto [entry, isNew] = ids.try_emplace(outer, ValueId(body.values.size()));
    if (isNew) {
      const Value &value = graph.values[outer];
      body.values.push_back(
          {value.shape, value.bytes, value.type, entry->second});
    }
    return entry->second;
  };

  for (const Member &member : loop.members) {
    const Axis &axis = graph.ops[member.op].axes[member.axis];
    Op &op = body.ops.emplace_back(graph.ops[member.op]);
    dropAxes(op, axis, member.window.size);
    double share = double(member.window.size) / double(axis.extent);
    op.work *= share;
    op.seconds *= share;
    for (Use &use : op.uses)
      use.value = getId(use.value);

    for (auto [index, result] : llvm::enumerate(op.results)) {
      result = getId(result);
      Value &value = body.values[result];
      value.producer = OpId(body.ops.size() - 1);
      if (op.isView)
        value.buffer = body.values[op.uses[0].value].buffer;
      if (axis.isSum) {
        value.isBorrowed = true;
        value.overwrites = op.uses[op.firstAccumulator + index].value;
        continue;
      }
      unsigned dim = axis.resultDims[index];
      value.bytes = getSliceBytes(value, dim, member.window.size);
      value.shape[dim] = member.window.size;
    }
  }

  Op &exit = body.ops.emplace_back();
  exit.isBarrier = true;
  for (const Output &output : loop.outputs)
    exit.uses.push_back({ids.at(output.value)});
  return body;
}
