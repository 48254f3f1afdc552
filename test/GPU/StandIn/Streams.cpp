//===- Streams.cpp - Streams that run as late as they may -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Streams.h"

#include <algorithm>

using namespace stand_in;

static void merge(Clock &into, const Clock &from) {
  for (size_t stream = 0; stream < mostStreams; ++stream)
    into[stream] = std::max(into[stream], from[stream]);
}

size_t Streams::add(Role role) {
  if (streams.size() == mostStreams)
    reject("more streams than the stand-in follows");
  streams.push_back({role});
  return streams.size() - 1;
}

void Streams::issue(size_t stream, Kind kind, std::string name, Work work) {
  Stream &target = streams[stream];
  merge(target.clock, hostClock);
  for (const Stream &other : streams)
    if ((target.role == Default && other.role == Blocking) ||
        (target.role == Blocking && other.role == Default))
      merge(target.clock, other.clock);
  uint32_t op = memory.addOp(stream, std::move(name));
  ends.push_back(0);
  target.pending.push_back(
      {op, kind, target.clock, hostSeconds, std::move(work)});
  target.clock[stream] = op;
}

Point Streams::record(size_t stream) {
  issue(stream, Other, "an event", nullptr);
  return {stream, streams[stream].clock};
}

void Streams::waitFor(size_t stream, const Point &point) {
  merge(streams[stream].clock, point.clock);
}

void Streams::runUpTo(size_t stream, uint32_t op) {
  std::deque<Pending> &pending = streams[stream].pending;
  while (!pending.empty() && pending.front().op <= op) {
    Pending next = std::move(pending.front());
    pending.pop_front();
    double start = next.issued;
    for (size_t other = 0; other < streams.size(); ++other) {
      runUpTo(other, next.clock[other]);
      start = std::max(start, ends[next.clock[other]]);
    }
    next.clock[stream] = next.op;
    double seconds = next.work ? next.work({next.op, stream, next.clock}) : 0;
    ends[next.op] = start + seconds;
    if (next.kind != Other)
      (next.kind == Kernel ? kernels : swaps).push_back({start, ends[next.op]});
  }
}

void Streams::synchronize(const Point &point) {
  runUpTo(point.stream, point.clock[point.stream]);
  merge(hostClock, point.clock);
  hostSeconds = std::max(hostSeconds, getSeconds(point));
}

double Streams::getSeconds(const Point &point) const {
  if (point.clock[point.stream] > hostClock[point.stream])
    reject("an event's time is read before the host has waited for it");
  return ends[point.clock[point.stream]];
}

size_t Streams::countUnfinished() const {
  size_t count = 0;
  for (const Stream &stream : streams)
    for (const Pending &op : stream.pending)
      count += op.work != nullptr;
  return count;
}

size_t Streams::countSwapsBesideKernels() const {
  return std::count_if(swaps.begin(), swaps.end(), [&](Span swap) {
    return std::any_of(kernels.begin(), kernels.end(), [&](Span kernel) {
      return kernel.start < swap.end && swap.start < kernel.end;
    });
  });
}
