//===- Measure.cpp - Times the link and each op ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Measure.h"

#include "Linked.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>

using namespace stow;
using namespace stow::cuda;
using namespace stow::harness;

using Figures = std::map<std::string, double>;

namespace {
/// Puts an event on each side of an op, behind its waits for swaps.
class OpTimer : public Observer {
public:
  /// The timer that hears of the running program, if any.
  static OpTimer *get() {
    return static_cast<OpTimer *>(Device::get().observer);
  }

  void noteOp(int64_t op) { next = op; }

  void enterLoop(int64_t op) {
    loops.push_back(op);
    ++counts[op];
  }

  void leaveLoop() { loops.pop_back(); }

  void willIssue(Lane lane) override {
    isTiming = lane == Compute && next;
    if (!isTiming)
      return;
    ++counts[*next];
    owners.emplace_back(loops).push_back(*next);
    next.reset();
    marks.emplace_back(lane, /*timed=*/true);
  }

  void didIssue(Lane lane) override {
    if (isTiming)
      marks.emplace_back(lane, /*timed=*/true);
  }

  Figures getMeans() const {
    Figures means;
    for (size_t i = 0; i < owners.size(); ++i) {
      double seconds = marks[2 * i + 1].getSecondsSince(marks[2 * i]);
      for (int64_t op : owners[i])
        means[std::to_string(op)] += seconds / counts.at(op);
    }
    return means;
  }

private:
  bool isTiming = false;
  std::optional<int64_t> next;
  std::vector<int64_t> loops;
  std::map<int64_t, double> counts;
  /// For each pair of marks, its op and the loops round it.
  std::vector<std::vector<int64_t>> owners;
  std::deque<Mark> marks;
};
} // namespace

void stowNoteOp(int64_t op) {
  if (OpTimer *timer = OpTimer::get())
    timer->noteOp(op);
}

void stowEnterLoop(int64_t op) {
  if (OpTimer *timer = OpTimer::get())
    timer->enterLoop(op);
}

void stowLeaveLoop(int64_t /*op*/) {
  if (OpTimer *timer = OpTimer::get())
    timer->leaveLoop();
}

static double timeCopy(Lane lane, const Buffer &source, const Buffer &target,
                       size_t bytes, int runs) {
  Sequence sequence;
  auto copy = [&] {
    Device::get().copy(target.getAddress(), source.getAddress(), bytes,
                       sequence);
  };
  copy();
  Mark start(lane, /*timed=*/true);
  for (int run = 0; run < runs; ++run)
    copy();
  return Mark(lane, /*timed=*/true).getSecondsSince(start) / runs;
}

/// A copy of one byte gives the latency, and one of `bytes` the rate.
static Figures measureLink(size_t bytes, int runs) {
  Buffer device(bytes, /*onHost=*/false), host(bytes, /*onHost=*/true);
  constexpr int smallRuns = 32;
  double latency = (timeCopy(ToHost, device, host, 1, smallRuns) +
                    timeCopy(FromHost, host, device, 1, smallRuns)) /
                   2;
  auto getRate = [&](double seconds) {
    // Noise in the latency must not eat the whole time.
    return bytes / std::max(seconds - latency, seconds / 10);
  };
  double toHost = getRate(timeCopy(ToHost, device, host, bytes, runs));
  double fromHost = getRate(timeCopy(FromHost, host, device, bytes, runs));
  return {{"latency", latency}, {"to_host", toHost}, {"from_host", fromHost}};
}

/// An op that never ran has no figure, and costs nothing.
static std::string fillBlanks(const char *text, Figures figures) {
  std::string filled;
  while (const char *blank = std::strstr(text, blankStart)) {
    const char *key = blank + std::strlen(blankStart);
    const char *end = std::strchr(key, '"');
    char number[32];
    std::snprintf(number, sizeof(number), "%.6e", figures[{key, end}]);
    filled.append(text, blank).append(number);
    text = end + 1;
  }
  return filled + text;
}

std::string harness::measure(const Program &planned, int runs) {
  // The first run loads the kernels.
  size_t peakBytes = planned.run().peakBytes;
  Figures figures =
      measureLink(std::clamp<size_t>(peakBytes, 64 << 10, 64 << 20), runs);
  for (int run = 0; run < runs; ++run) {
    OpTimer timer;
    planned.run(&timer);
    for (auto [op, seconds] : timer.getMeans())
      figures[op] += seconds / runs;
  }
  return fillBlanks(stowBlankModel, figures);
}
