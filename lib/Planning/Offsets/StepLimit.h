//===- StepLimit.h - Counts the steps of a search ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_STEPLIMIT_H
#define STOW_PLANNING_OFFSETS_STEPLIMIT_H

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

namespace stow::offsets {

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

/// How much work is left. A step is about one visit to an array element. Only a
/// deadline makes the outcome depend on the machine.
class StepLimit {
public:
  explicit StepLimit(int64_t steps, Deadline deadline = std::nullopt)
      : limit(steps), deadline(deadline) {}

  void spend(int64_t steps) { used += steps; }
  int64_t spent() const { return used; }
  int64_t left() const { return std::max<int64_t>(limit - used, 0); }

  bool isSpent() {
    if (used >= nextPoll) {
      nextPoll = used + 100'000;
      if ((deadline && std::chrono::steady_clock::now() >= *deadline) ||
          (isCancelled && *isCancelled))
        limit = 0;
    }
    return used >= limit;
  }

  /// A limit for a part of the work, whose steps the caller then spends here.
  StepLimit part(int64_t steps) const {
    return separate(std::min(steps, left()));
  }

  /// A limit that shares only the deadline, and the cancellation.
  StepLimit separate(int64_t steps) const {
    StepLimit other(steps, deadline);
    other.isCancelled = isCancelled;
    return other;
  }

  void cancelOn(const std::atomic<bool> &flag) { isCancelled = &flag; }

private:
  int64_t limit, used = 0, nextPoll = 0;
  const std::atomic<bool> *isCancelled = nullptr;
  Deadline deadline;
};

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_STEPLIMIT_H
