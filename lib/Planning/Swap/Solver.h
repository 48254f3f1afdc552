//===- Solver.h - Choose and time swaps -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_SWAP_SOLVER_H
#define STOW_PLANNING_SWAP_SOLVER_H

#include "Planning/Swap/Scheduler.h"

namespace stow::swaps {

struct SolverOptions {
  /// Use MemorySwap's rule alone.
  bool isGreedy = false;
  GapFilter filter;
  /// As in `Policy`.
  StepId prefetch = 0;
  bool isSerial = false;
  /// Limits on `Schedule::evictions` and `Schedule::evictedBytes`. They win
  /// over the capacity.
  int64_t maxEvictions = INT64_MAX;
  Bytes maxEvictedBytes = INT64_MAX;
  /// How many steps and gaps the search may visit in all.
  int64_t work = 1'000'000;
};

/// The quickest schedule found that keeps to the capacity, or else the one with
/// the lowest peak. If all fits as it is, it holds only the copies that uses on
/// the host force.
Schedule solve(const Problem &problem, const SolverOptions &options);

/// No schedule within the capacity takes less time.
double getLowerBound(const Problem &problem);

} // namespace stow::swaps

#endif // STOW_PLANNING_SWAP_SOLVER_H
