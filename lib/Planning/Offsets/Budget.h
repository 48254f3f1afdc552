//===- Budget.h - Counts the steps of a search ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_BUDGET_H
#define STOW_PLANNING_OFFSETS_BUDGET_H

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

namespace stow::offsets {

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

/// How much work is left. A step is about one visit to an array element. Only a
/// deadline makes the outcome depend on the machine.
class Budget {
public:
  explicit Budget(int64_t steps, Deadline deadline = std::nullopt)
      : limit(steps), deadline(deadline) {}

  void spend(int64_t steps) { used += steps; }
  int64_t spent() const { return used; }
  int64_t left() const { return std::max<int64_t>(limit - used, 0); }

  bool isSpent() {
    if (deadline && used >= nextClockReading) {
      nextClockReading = used + 100'000;
      if (std::chrono::steady_clock::now() >= *deadline)
        limit = 0;
    }
    return used >= limit;
  }

  /// A budget for a part of the work, whose steps the caller then spends here.
  Budget part(int64_t steps) const {
    return Budget(std::min(steps, left()), deadline);
  }

private:
  int64_t limit, used = 0, nextClockReading = 0;
  Deadline deadline;
};

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_BUDGET_H
