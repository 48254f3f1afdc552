//===- Scheduler.cpp - When each copy starts and ends ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Swap/Scheduler.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>
#include <queue>

using namespace stow;
using namespace stow::swaps;

namespace {
struct Copy {
  BufferId buffer = 0;
  Bytes size = 0;
  double seconds = 0;
  /// The first position at which it may start.
  StepId release = 0;
  /// Out: where the device buffer's uses end. In: the reader.
  StepId due = 0;
  /// In: the copy out that comes first.
  Copy *after = nullptr;

  std::optional<double> end;
  bool isAwaited = false;
};

/// The copy with the lowest key comes first.
template <typename Key>
using Queue =
    std::priority_queue<std::pair<Key, Copy *>,
                        std::vector<std::pair<Key, Copy *>>, std::greater<>>;

/// Hands out items in the order of their positions.
template <typename Item>
class Calendar {
public:
  void add(StepId position, Item item) { items.emplace_back(position, item); }
  void close() { llvm::sort(items); }
  template <typename Callback>
  void forEachAt(StepId position, Callback callback) {
    for (; next < items.size() && items[next].first <= position; ++next)
      callback(items[next].second);
  }

private:
  std::vector<std::pair<StepId, Item>> items;
  size_t next = 0;
};

/// Simulates the steps, and stalls only when memory or data are missing.
class Scheduler {
public:
  Scheduler(const Gaps &gaps, const Cuts &cuts, Policy policy)
      : problem(gaps.problem), gaps(gaps), cuts(cuts), policy(policy),
        committed(gaps.getLoads(cuts)), born(problem.steps.size()),
        dying(problem.steps.size()), hostChanges(problem.steps.size() + 1) {}

  Schedule run();

private:
  void listCopies(BufferId id, GapId gap);
  void delayFetches();

  void emit(Event::Kind kind, const Copy &copy) {
    schedule.events.push_back({kind, position, copy.buffer});
  }
  void startOut(Copy &copy);
  void waitOut(Copy &copy);
  void waitIn(Copy &copy);
  void startIn(Copy &copy);
  void makeRoom(Bytes bytes);
  void prefetch(double horizon);
  void runStep();

  const Problem &problem;
  const Gaps &gaps;
  const Cuts &cuts;
  Policy policy;

  /// The load if copies out took no time, with the prefetches begun so far.
  LoadProfile committed;
  /// By step: the buffers that come and go without a copy.
  std::vector<Bytes> born, dying;
  std::vector<Bytes> hostChanges;
  std::vector<Copy> outs, ins;
  Calendar<Copy *> releasedOuts, dueOuts, neededOuts, releasedIns;
  Calendar<BufferId> renewals;

  StepId position = 0;
  Bytes resident = 0;
  double now = 0, outIsFree = 0, inIsFree = 0;
  Queue<StepId> waitingOuts, waitingIns, arriving;
  /// Copies whose end frees bytes, by that time.
  Queue<double> leaving;
  Schedule schedule;
};
} // namespace

void Scheduler::listCopies(BufferId id, GapId gap) {
  const Buffer &buffer = problem.buffers[id];
  // The position after the latest write, if the host has not seen that.
  std::optional<StepId> written;
  std::optional<StepId> onHostFrom;
  StepId onHostTo = 0;
  if (!buffer.uses.front().onHost)
    born[buffer.uses.front().step] += buffer.size;
  if (!buffer.uses.back().onHost)
    dying[buffer.uses.back().step] += buffer.size;

  for (auto [use, next] :
       llvm::zip(buffer.uses, llvm::drop_begin(buffer.uses))) {
    if (use.writes && !use.onHost)
      written = use.step + 1;
    bool isOptional = gaps.all[gap].isOptional;
    if (!cuts[gap++])
      continue;

    Copy *out = nullptr;
    if (written && next.reads) {
      out = &outs.emplace_back(Copy{id, buffer.size,
                                    problem.link.getSecondsOut(buffer.contents),
                                    *written, use.step + 1});
      if (policy.copiesEarly && !policy.isSerial && out->release < out->due)
        releasedOuts.add(out->release, out);
      dueOuts.add(out->due, out);
      neededOuts.add(next.step, out);
      onHostFrom = onHostFrom.value_or(*written - 1);
    } else if (!use.onHost) {
      dying[use.step] += buffer.size;
    }
    written.reset();

    if (!next.onHost && next.reads) {
      ins.push_back({id, buffer.size,
                     problem.link.getSecondsIn(buffer.contents), use.step + 1,
                     next.step, out});
    } else if (!next.onHost) {
      renewals.add(next.step, id);
      born[next.step] += buffer.size;
    }
    onHostTo = next.reads ? next.step + 1 : onHostTo;
    if (isOptional && next.reads) {
      ++schedule.evictions;
      schedule.evictedBytes += out ? 2 * buffer.contents : buffer.contents;
    }
  }
  if (onHostFrom && !buffer.livesOnHost) {
    hostChanges[*onHostFrom] += buffer.size;
    hostChanges[onHostTo] -= buffer.size;
  }
}

/// A swap-in starts no earlier than it must for all to arrive in time, so that
/// it takes bytes for as short a while as it can.
void Scheduler::delayFetches() {
  std::vector<double> starts = {0};
  for (const Step &step : problem.steps)
    starts.push_back(starts.back() + step.seconds);
  llvm::sort(ins, [](const Copy &a, const Copy &b) {
    return std::tie(a.due, a.release, a.buffer) <
           std::tie(b.due, b.release, b.buffer);
  });
  double latest = starts.back();
  for (Copy &copy : llvm::reverse(ins)) {
    latest = std::min(latest, starts[copy.due]) - copy.seconds;
    int64_t from = llvm::upper_bound(starts, latest) - starts.begin() - 1;
    if (policy.prefetch)
      from = int64_t(copy.due) - policy.prefetch;
    copy.release = policy.isSerial
                       ? copy.due
                       : std::clamp<int64_t>(from, copy.release, copy.due);
  }
  for (Copy &copy : ins)
    releasedIns.add(copy.release, &copy);
}

void Scheduler::startOut(Copy &copy) {
  if (copy.end)
    return;
  copy.end = outIsFree = std::max(now, outIsFree) + copy.seconds;
  emit(Event::Kind::StartOut, copy);
  if (policy.isSerial)
    waitOut(copy);
}

void Scheduler::waitOut(Copy &copy) {
  if (std::exchange(copy.isAwaited, true))
    return;
  now = std::max(now, *copy.end);
  resident -= copy.size;
  emit(Event::Kind::WaitOut, copy);
}

void Scheduler::startIn(Copy &copy) {
  copy.end = inIsFree = std::max(now, inIsFree) + copy.seconds;
  resident += copy.size;
  schedule.peak =
      std::max(schedule.peak, resident + problem.steps[position].loadBefore);
  committed.add(position, copy.due, copy.size);
  arriving.emplace(copy.due, &copy);
  emit(Event::Kind::StartIn, copy);
  if (policy.isSerial)
    waitIn(copy);
}

void Scheduler::waitIn(Copy &copy) {
  if (std::exchange(copy.isAwaited, true))
    return;
  now = std::max(now, *copy.end);
  emit(Event::Kind::WaitIn, copy);
}

/// Awaits the copies out that have finished, and more if `bytes` need the room.
void Scheduler::makeRoom(Bytes bytes) {
  for (; !leaving.empty(); leaving.pop()) {
    auto [end, copy] = leaving.top();
    if (end > now && resident + bytes <= problem.capacity)
      return;
    waitOut(*copy);
  }
}

/// Keeps the link from the host busy until `horizon`, as far as there is room.
void Scheduler::prefetch(double horizon) {
  Bytes needed = problem.steps[position].load + born[position];
  makeRoom(needed);
  for (; !waitingIns.empty(); waitingIns.pop()) {
    Copy &copy = *waitingIns.top().second;
    if ((!policy.prefetch && inIsFree > horizon) ||
        (copy.after && !copy.after->isAwaited) ||
        (policy.isPatient && !leaving.empty()) ||
        resident + std::max(needed, problem.steps[position].loadBefore) +
                copy.size >
            problem.capacity ||
        committed.peak(position, copy.due) + copy.size > problem.capacity)
      return;
    startIn(copy);
  }
}

void Scheduler::runStep() {
  const Step &step = problem.steps[position];
  dueOuts.forEachAt(position, [&](Copy *copy) {
    startOut(*copy);
    leaving.emplace(*copy->end, copy);
  });
  releasedOuts.forEachAt(
      position, [&](Copy *copy) { waitingOuts.emplace(copy->due, copy); });
  releasedIns.forEachAt(
      position, [&](Copy *copy) { waitingIns.emplace(copy->due, copy); });
  auto copyEarly = [&](double horizon) {
    for (; !waitingOuts.empty() && outIsFree <= horizon; waitingOuts.pop())
      startOut(*waitingOuts.top().second);
  };

  copyEarly(now);
  for (; !waitingIns.empty() && waitingIns.top().first == position;
       waitingIns.pop()) {
    Copy &copy = *waitingIns.top().second;
    if (copy.after)
      waitOut(*copy.after);
    makeRoom(step.loadBefore + copy.size);
    startIn(copy);
  }
  neededOuts.forEachAt(position, [&](Copy *copy) { waitOut(*copy); });
  makeRoom(step.load + born[position]);
  for (; !arriving.empty() && arriving.top().first == position;) {
    Copy &copy = *arriving.top().second;
    arriving.pop();
    copyEarly(*copy.end);
    prefetch(*copy.end);
    waitIn(copy);
  }
  copyEarly(now + step.seconds);
  prefetch(now + step.seconds);
  renewals.forEachAt(position, [&](BufferId id) {
    schedule.events.push_back({Event::Kind::Renew, position, id});
  });

  resident += born[position];
  schedule.peak = std::max(schedule.peak, resident + step.load);
  now += step.seconds;
  resident -= dying[position];
}

Schedule Scheduler::run() {
  // Copies point at each other, so they must not move.
  outs.reserve(cuts.count());
  GapId gap = 0;
  for (auto [id, buffer] : llvm::enumerate(problem.buffers)) {
    listCopies(id, gap);
    gap += buffer.uses.size() - 1;
  }
  delayFetches();
  for (auto *calendar : {&releasedOuts, &dueOuts, &neededOuts, &releasedIns})
    calendar->close();
  renewals.close();

  for (; position < problem.steps.size(); ++position)
    runStep();
  schedule.seconds = now;
  std::partial_sum(hostChanges.begin(), hostChanges.end(), hostChanges.begin());
  schedule.hostPeak = *llvm::max_element(hostChanges);
  return std::move(schedule);
}

Schedule swaps::scheduleCopies(const Gaps &gaps, const Cuts &cuts,
                               Policy policy) {
  return Scheduler(gaps, cuts, policy).run();
}
