//===- SwapPlan.h - The swaps of a function ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SWAPPING_SWAPPLAN_H
#define STOW_SWAPPING_SWAPPLAN_H

#include "Analysis/Target/CostModel.h"
#include "Planning/Swap/Solver.h"
#include "Swapping/SwapLoads.h"

namespace stow {

struct BlockSwaps {
  struct Member {
    const Movable *movable = nullptr;
    /// Its accesses that need it on the device here, each with its step.
    std::vector<std::pair<swaps::StepId, const Movable::Access *>> accesses;
  };

  /// By step. The first stands for the block's entry, and is null.
  std::vector<mlir::Operation *> steps;
  /// By the problem's buffers.
  std::vector<Member> members;
  swaps::Events events;
};

struct SwapPlan {
  /// Only those with events.
  std::vector<BlockSwaps> blocks;
  /// The highest load with the swaps.
  int64_t peak = 0;
  /// Set if a host buffer cannot be brought to the device.
  Cause failure;
};

struct SwapGoal {
  int64_t capacity = 0;
  std::optional<int64_t> hostCapacity;

  swaps::SolverOptions solver;
  /// By callee: how much less it needs than when it was surveyed.
  const llvm::DenseMap<mlir::Operation *, int64_t> *savings = nullptr;
};

/// Solves one problem for each block, inner ones first.
SwapPlan planSwaps(const SwapSurvey &survey, const SwapGoal &goal,
                   CostModel &costs);

/// No swaps within `capacity` let the function run in less time.
double getTimeBound(const SwapSurvey &survey, int64_t capacity,
                    CostModel &costs);

} // namespace stow

#endif // STOW_SWAPPING_SWAPPLAN_H
