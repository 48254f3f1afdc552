//===- Checker.h - Check a partitioning -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_PARTITION_CHECKER_H
#define STOW_PLANNING_PARTITION_CHECKER_H

#include "Planning/Partition/Problem.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace stow::partition {

/// Names a rule that the solution breaks, if any: its order keeps every
/// dependence and each partition unbroken, which proves them acyclic, and each
/// partition is within the limits. Shares no code with the solver.
llvm::Error check(const Problem &problem, const Solution &solution);

/// Whether every partition is within the limits.
bool meetsLimits(const Problem &problem, llvm::ArrayRef<unsigned> partitionOf);

} // namespace stow::partition

#endif // STOW_PLANNING_PARTITION_CHECKER_H
