//===- Checker.cpp - Replay a schedule of swaps ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Swap/Checker.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

using namespace stow::swaps;

namespace {
/// Contents are numbered by the writes that made them; 0 is garbage.
struct BufferState {
  unsigned latest = 0, onDevice = 0, onHost = 0;
  std::optional<double> outEnd, inEnd;
  /// The first and last moment at which its present device buffer is touched.
  std::optional<std::pair<size_t, size_t>> held;
  bool isPinned = false;
};

class Replayer {
public:
  explicit Replayer(const Problem &problem)
      : problem(problem), states(problem.buffers.size()) {}

  llvm::Expected<Replay> run(const Events &events);

private:
  /// These return what is wrong, or null.
  const char *apply(const Event &event);
  const char *apply(BufferId id, const Use &use);

  void touch(BufferState &state) {
    state.held = {state.held ? state.held->first : moment(), moment()};
  }
  void release(BufferId id);
  size_t moment() const { return loads.size(); }

  const Problem &problem;
  std::vector<BufferState> states;
  double now = 0, outIsFree = 0, inIsFree = 0;
  /// By moment: each event and each step is one.
  std::vector<Bytes> loads, changes;
};
} // namespace

void Replayer::release(BufferId id) {
  if (auto held = std::exchange(states[id].held, std::nullopt)) {
    changes[held->first] += problem.buffers[id].size;
    changes[held->second + 1] -= problem.buffers[id].size;
  }
  states[id].onDevice = 0;
}

const char *Replayer::apply(const Event &event) {
  BufferState &state = states[event.buffer];
  Bytes contents = problem.buffers[event.buffer].contents;
  bool isOut = event.kind == Event::Kind::WaitOut;
  if (isOut || event.kind == Event::Kind::WaitIn) {
    std::optional<double> &end = isOut ? state.outEnd : state.inEnd;
    if (!end)
      return "a wait has no copy";
    now = std::max(now, *std::exchange(end, std::nullopt));
    (isOut ? state.onHost : state.onDevice) =
        isOut ? state.onDevice : state.onHost;
  } else if (state.outEnd || state.inEnd) {
    return "a copy of it is under way";
  } else if (event.kind == Event::Kind::StartOut) {
    state.outEnd = outIsFree =
        std::max(now, outIsFree) + problem.link.getSecondsOut(contents);
  } else if (state.isPinned) {
    return "it moves while it is pinned";
  } else {
    release(event.buffer);
    if (event.kind == Event::Kind::Renew)
      return nullptr;
    state.inEnd = inIsFree =
        std::max(now, inIsFree) + problem.link.getSecondsIn(contents);
  }
  touch(state);
  return nullptr;
}

const char *Replayer::apply(BufferId id, const Use &use) {
  BufferState &state = states[id];
  if (state.inEnd || (state.outEnd && (use.writes || use.onHost)))
    return "a use races with a copy";
  unsigned &contents = use.onHost ? state.onHost : state.onDevice;
  if (use.reads && contents != state.latest)
    return "a use reads stale contents";
  if (use.writes)
    contents = ++state.latest;
  state.isPinned = use.pins;
  if (use.onHost)
    release(id);
  else
    touch(state);
  return nullptr;
}

llvm::Expected<Replay> Replayer::run(const Events &events) {
  auto fail = [](BufferId id, StepId step, const char *fault) {
    return llvm::createStringError("buffer %u at step %u: %s", id, step, fault);
  };
  std::vector<std::vector<std::pair<BufferId, Use>>> uses(problem.steps.size());
  for (auto [id, buffer] : llvm::enumerate(problem.buffers))
    for (const Use &use : buffer.uses)
      uses[use.step].emplace_back(id, use);
  changes.resize(problem.steps.size() + events.size() + 1);

  auto event = events.begin();
  for (auto [position, step] : llvm::enumerate(problem.steps)) {
    for (; event != events.end() && event->position == position; ++event) {
      if (const char *fault = apply(*event))
        return fail(event->buffer, position, fault);
      loads.push_back(step.loadBefore);
    }
    for (auto [id, use] : uses[position])
      if (const char *fault = apply(id, use))
        return fail(id, position, fault);
    loads.push_back(step.load);
    now += step.seconds;
  }
  if (event != events.end())
    return fail(event->buffer, event->position, "an event is out of order");
  for (auto [id, state] : llvm::enumerate(states)) {
    if (state.outEnd || state.inEnd)
      return fail(id, problem.steps.size(), "a copy is never awaited");
    release(id);
  }

  Replay result{now};
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  for (auto [load, held] : llvm::zip(loads, changes))
    result.peak = std::max(result.peak, load + held);
  return result;
}

llvm::Expected<Replay> stow::swaps::replay(const Problem &problem,
                                           const Events &events) {
  return Replayer(problem).run(events);
}
