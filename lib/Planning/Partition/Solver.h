//===- Solver.h - Group ops by union-find -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_PARTITION_SOLVER_H
#define STOW_PLANNING_PARTITION_SOLVER_H

#include "Planning/Partition/Problem.h"

namespace stow::partition {

/// Merges ops along values until no further merge keeps the graph of partitions
/// acyclic, the limits met and the peak of live bytes from rising. An op that
/// breaks a limit by itself is left out. The searches for cycles share a number
/// of steps that is linear in the size of the problem.
Solution solve(const Problem &problem);

/// Labels the joining ops by connected component, convex or not, in order of
/// their first ops. Other ops get `none`. Limits and bytes play no part.
std::vector<unsigned> findComponents(const Problem &problem);

} // namespace stow::partition

#endif // STOW_PLANNING_PARTITION_SOLVER_H
