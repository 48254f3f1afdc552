//===- Cascade.cpp - Loops with rolling buffers ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tile/Cascade.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

using namespace stow::model;
using namespace stow::tile;
using llvm::ArrayRef;

/// The time between two runs of the root. The strides of real models divide it.
static constexpr int64_t rootPeriod = 1024 * 27 * 5 * 7;

/// A stage that runs more often would overflow its times.
static constexpr int64_t maxCount = int64_t(1) << 30;

/// The runs of a reader after which it stands to its producer as it did before.
static constexpr int64_t maxCycle = 64;

void Cascade::reset() {
  steps.clear();
  stages.clear();
  readsOf.clear();
  isValid = true;
}

/// Puts the op into the stage of its readers, unless it would repeat work
/// there, or make more at a time than it has to.
std::optional<Cascade::Step> Cascade::joinReaders(OpId id,
                                                  ArrayRef<Read> reads) const {
  const Op &op = graph.ops[id];
  const Axis &axis = split.getAxis(id);
  if (reads.empty() || llvm::any_of(op.results, [&](ValueId result) {
        return loads.numUses[result] > split.countSlicedUses(result);
      }))
    return std::nullopt;

  Step step{reads[0].window.confine(axis.extent), reads[0].stage};
  for (const Read &read : reads) {
    if (read.stage != step.stage)
      return std::nullopt;
    step.window =
        step.window.join(read.window.confine(axis.extent), axis.extent);
  }
  const Window &window = step.window;
  bool isThin = window.size <= std::min(window.step, 2 * getUnit(axis));
  if (!window.slides(stages[step.stage].count) ||
      window.size % axis.multiple != 0 || (op.work > 0 && !isThin) ||
      llvm::any_of(axis.accesses, [&](const std::optional<Access> &access) {
        return access && !window.reach(*access);
      }))
    return std::nullopt;
  return step;
}

std::optional<Cascade::Step> Cascade::startStage(OpId op,
                                                 ArrayRef<Read> reads) {
  const Axis &axis = split.getAxis(op);
  int64_t size = getUnit(axis);
  Timing stage{{axis.extent / size, 0, rootPeriod}, op};
  if (axis.extent % size != 0 || stage.count > maxCount)
    return std::nullopt;

  // It makes positions as quickly as its readers move on.
  for (const Read &read : reads) {
    int64_t time = stages[read.stage].period * size;
    if (time % read.window.step != 0 || time > rootPeriod << 10 ||
        (&read != reads.begin() && stage.period != time / read.window.step))
      return std::nullopt;
    stage.period = time / read.window.step;
  }
  auto getCycle = [&](const Read &read) {
    return stage.period / std::gcd(stage.period, stages[read.stage].period);
  };
  auto getTime = [&](const Read &read, int64_t run) {
    return stages[read.stage].delay + run * stages[read.stage].period;
  };
  auto getStart = [](const Read &read, int64_t run) {
    return read.window.base + run * read.window.step;
  };

  // It is just in time for the reader that needs a position first.
  stage.delay = reads.empty() ? 0 : INT64_MAX;
  for (const Read &read : reads) {
    if (getCycle(read) > maxCycle)
      return std::nullopt;
    for (int64_t run = 0; run < getCycle(read); ++run) {
      int64_t lastNeeded = llvm::divideFloorSigned(
          getStart(read, run) + read.window.size - 1, size);
      stage.delay =
          std::min(stage.delay, getTime(read, run) - lastNeeded * stage.period);
    }
  }

  // The ring reaches back to the oldest position that any reader still needs.
  Step step{Window::cut(axis.extent, size), unsigned(stages.size()), size};
  for (const Read &read : reads) {
    for (int64_t run = 0; run < getCycle(read); ++run) {
      int64_t made =
          size * (1 + llvm::divideFloorSigned(getTime(read, run) - stage.delay,
                                              stage.period));
      step.ringSize = std::max(step.ringSize, made - getStart(read, run));
    }
    if (!read.isCopy && read.window.size > 1)
      step.wrappedSize = std::max(step.wrappedSize, read.window.size);
  }
  step.ringSize =
      std::min<int64_t>(llvm::alignTo(step.ringSize, size), axis.extent);
  stages.push_back(stage);
  return step;
}

bool Cascade::addStep(OpId id) {
  Step &step = steps.emplace_back();
  if (split.getRole(id) != Split::Role::Member)
    return true;
  llvm::SmallVector<Read, 2> reads = readsOf.lookup(id);
  std::optional<Step> found = joinReaders(id, reads);
  if (!found && !(found = startStage(id, reads)))
    return false;
  step = *found;

  const Op &op = graph.ops[id];
  for (auto [use, access] : llvm::zip(op.uses, split.getAxis(id).accesses)) {
    if (!access)
      continue;
    std::optional<Window> read = step.window.reach(*access);
    if (!read)
      return false;
    if (std::optional<OpId> producer = graph.values[use.value].producer)
      readsOf[*producer].push_back({step.stage, *read, op.isAssembly});
  }
  return true;
}

std::optional<int64_t> Cascade::schedule(Loop &loop) {
  OpId root = split.getRoot();
  while (isValid && root - OpId(steps.size()) >= split.getFirst())
    isValid = addStep(root - OpId(steps.size()));
  if (!isValid)
    return std::nullopt;

  // Stages were found from the last to the first.
  llvm::sort(loop.members, [&](const Member &a, const Member &b) {
    return std::pair(steps[root - b.op].stage, a.op) <
           std::pair(steps[root - a.op].stage, b.op);
  });
  loop.stages.clear();
  loop.rings.clear();
  int64_t wrappedBytes = 0;
  for (Member &member : loop.members) {
    const Step &step = steps[root - member.op];
    member.window = step.window;
    member.stage = loop.stages.size();
    if (step.ringSize == 0)
      continue;
    loop.stages.push_back(stages[step.stage]);
    for (ValueId result : graph.ops[member.op].results) {
      if (loads.numUses[result] > split.countSlicedUses(result) ||
          loads.numUses[result] == 0)
        continue;
      loop.rings.push_back({result, step.ringSize});
      wrappedBytes = std::max(
          wrappedBytes,
          getSliceBytes(graph.values[result],
                        getResultDim(graph, split.getAxis(member.op), result),
                        step.wrappedSize));
    }
  }

  // A trip is the longest time of which all others are multiples.
  int64_t start = 0, tick = 0;
  for (const Stage &stage : loop.stages)
    start = std::min(start, stage.delay);
  for (Stage &stage : loop.stages)
    tick = std::gcd(tick, std::gcd(stage.delay -= start, stage.period));
  loop.trips = 0;
  for (Stage &stage : loop.stages) {
    stage.delay /= tick;
    stage.period /= tick;
    loop.trips = std::max(loop.trips,
                          stage.delay + (stage.count - 1) * stage.period + 1);
  }
  return wrappedBytes;
}
