//===- Portfolio.h - Decides which solver runs when -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_PORTFOLIO_H
#define STOW_PLANNING_OFFSETS_PORTFOLIO_H

#include "Planning/Offsets/Bins.h"
#include "stow/Planning/Offsets/Solver.h"

namespace stow::offsets {

struct Outcome {
  /// Of height `tooHigh` if no plan was found within `maxBytes`.
  Placement best;
  /// Without witnesses when a search proved it.
  LowerBound bound;
};

/// The steps that an effort grants the searches on a model.
int64_t searchSteps(const Model &model, Effort effort);

/// Runs greedy solvers, then spends the steps on searches.
Outcome runPortfolio(const Model &model, const SolverOptions &options,
                     StepLimit &stepLimit);

/// Given a bound above the capacity, returns few blocks that are proved
/// not to fit even without the others.
std::vector<BlockId> findOverfullBlocks(const Model &model,
                                        const LowerBound &bound, Bytes capacity,
                                        StepLimit &stepLimit);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_PORTFOLIO_H
