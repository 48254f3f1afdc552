//===- Checker.h - Replay a schedule of swaps -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_SWAP_CHECKER_H
#define STOW_PLANNING_SWAP_CHECKER_H

#include "Planning/Swap/Problem.h"
#include "llvm/Support/Error.h"

namespace stow::swaps {

struct Replay {
  double seconds = 0;
  Bytes peak = 0;
};

/// Follows the events and the steps, and fails if a use or a copy can meet
/// stale contents. It shares no code with the solver.
llvm::Expected<Replay> replay(const Problem &problem, const Events &events);

} // namespace stow::swaps

#endif // STOW_PLANNING_SWAP_CHECKER_H
