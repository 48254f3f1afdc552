//===- BruteForce.h - The quickest swaps, by trying all ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TEST_UNIT_SWAP_BRUTEFORCE_H
#define STOW_TEST_UNIT_SWAP_BRUTEFORCE_H

#include "Planning/Swap/Problem.h"

#include <algorithm>
#include <set>

namespace stow::swaps {

/// Tries every order of starts, waits and drops at every position. All uses
/// must be on the device, and all but the first read.
class BruteForce {
public:
  explicit BruteForce(const Problem &problem) : problem(problem) {}

  /// The least time, or `limit` if no schedule is quicker.
  double solve(double limit) {
    best = limit;
    State start;
    start.buffers.resize(problem.buffers.size());
    search(start);
    return best;
  }

private:
  struct BufferState {
    size_t nextUse = 0;
    bool onDevice = false, isDirty = false, hasLeft = false;
    std::optional<double> outEnd, inEnd;
  };
  struct State {
    StepId position = 0;
    double now = 0, outIsFree = 0, inIsFree = 0;
    std::vector<BufferState> buffers;
  };

  Bytes getResident(const State &state) const {
    Bytes sum = 0;
    for (size_t id = 0; id < state.buffers.size(); ++id)
      sum += state.buffers[id].onDevice ? problem.buffers[id].size : 0;
    return sum;
  }

  void tryStep(State state) {
    const Step &step = problem.steps[state.position];
    std::vector<BufferState *> dying;
    for (size_t id = 0; id < state.buffers.size(); ++id) {
      BufferState &buffer = state.buffers[id];
      const std::vector<Use> &uses = problem.buffers[id].uses;
      if (buffer.nextUse == uses.size() ||
          uses[buffer.nextUse].step != state.position)
        continue;
      const Use &use = uses[buffer.nextUse++];
      bool isLast = buffer.nextUse == uses.size();
      if ((use.reads && !buffer.onDevice) || buffer.inEnd ||
          (buffer.outEnd && (use.writes || isLast)))
        return;
      buffer.onDevice = true;
      buffer.isDirty |= use.writes;
      buffer.hasLeft = false;
      if (isLast)
        dying.push_back(&buffer);
    }
    if (getResident(state) + step.load > problem.capacity)
      return;
    for (BufferState *buffer : dying)
      buffer->onDevice = false;
    state.now += step.seconds;
    ++state.position;
    search(state);
  }

  void tryEvent(State state, size_t id) {
    BufferState &buffer = state.buffers[id];
    const Buffer &given = problem.buffers[id];
    if (buffer.nextUse == 0 || buffer.nextUse == given.uses.size())
      return;
    if (std::optional<double> &end =
            buffer.outEnd ? buffer.outEnd : buffer.inEnd) {
      state.now = std::max(state.now, *end);
      end.reset();
    } else if (!buffer.onDevice) {
      buffer.onDevice = true;
      buffer.inEnd = state.inIsFree = std::max(state.now, state.inIsFree) +
                                      problem.link.getSecondsIn(given.contents);
      if (getResident(state) + problem.steps[state.position].loadBefore >
          problem.capacity)
        return;
    } else if (buffer.isDirty) {
      buffer.isDirty = false;
      buffer.outEnd = state.outIsFree =
          std::max(state.now, state.outIsFree) +
          problem.link.getSecondsOut(given.contents);
    } else if (!buffer.hasLeft) {
      buffer.onDevice = false;
      buffer.hasLeft = true;
    } else {
      return;
    }
    search(state);
  }

  void search(const State &state) {
    double end = state.now;
    for (size_t step = state.position; step < problem.steps.size(); ++step)
      end += problem.steps[step].seconds;
    std::vector<double> key = {double(state.position), state.now,
                               std::max(state.now, state.outIsFree),
                               std::max(state.now, state.inIsFree)};
    for (const BufferState &buffer : state.buffers)
      key.insert(key.end(),
                 {buffer.onDevice + 2.0 * buffer.isDirty + 4.0 * buffer.hasLeft,
                  buffer.outEnd.value_or(-1), buffer.inEnd.value_or(-1)});
    if (end >= best || !seen.insert(key).second)
      return;
    if (state.position == problem.steps.size()) {
      best = end;
      return;
    }
    tryStep(state);
    for (size_t id = 0; id < state.buffers.size(); ++id)
      tryEvent(state, id);
  }

  const Problem &problem;
  double best = 0;
  std::set<std::vector<double>> seen;
};

} // namespace stow::swaps

#endif // STOW_TEST_UNIT_SWAP_BRUTEFORCE_H
