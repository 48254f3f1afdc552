//===- Solver.h - What to compute again, and where --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_RECOMPUTE_SOLVER_H
#define STOW_PLANNING_RECOMPUTE_SOLVER_H

#include "Planning/Recompute/Problem.h"

#include <limits>

namespace stow::recompute {

struct Options {
  /// The most that a plan may add.
  double seconds = std::numeric_limits<double>::infinity();
  double work = std::numeric_limits<double>::infinity();
  /// The most tensors that are made again to drop one.
  size_t depth = 24;
};

/// The quickest plan that is found whose peak is within `target`, or else the
/// one with the fewest bytes above it, summed over the steps.
Plan solve(const Problem &problem, int64_t target, const Options &options = {});

/// The plan with the lowest peak that is found.
Plan solveLowest(const Problem &problem, const Options &options = {});

} // namespace stow::recompute

#endif // STOW_PLANNING_RECOMPUTE_SOLVER_H
