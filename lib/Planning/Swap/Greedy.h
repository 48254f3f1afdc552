//===- Greedy.h - The rule of MegEngine's MemorySwap ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_SWAP_GREEDY_H
#define STOW_PLANNING_SWAP_GREEDY_H

#include "Planning/Swap/Solver.h"

namespace stow::swaps {

/// Its prefetch distance, in steps.
inline constexpr StepId greedyPrefetch = 5;

/// Cuts one gap over the peak at a time: the longest among those that lower the
/// peak by at least half their size. It stops when the load fits or a limit of
/// `options` is reached.
Cuts cutGreedily(const Gaps &gaps, const SolverOptions &options);

} // namespace stow::swaps

#endif // STOW_PLANNING_SWAP_GREEDY_H
