//===- Solver.h - Finds offsets for buffers ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_SOLVER_H
#define STOW_PLANNING_OFFSETS_SOLVER_H

#include "stow/Planning/Offsets/Problem.h"
#include "llvm/Support/Error.h"

namespace stow::offsets {

enum class Effort : uint8_t { Low, Default, High };

struct SolverOptions {
  Effort effort = Effort::Default;
  /// With a capacity, the search stops at the first plan that fits.
  std::optional<Bytes> capacity;
};

/// The lowest plan found, also when it exceeds the capacity.
struct Solution {
  std::vector<Bytes> offsets;
  /// The end of the highest buffer.
  Bytes height = 0;
  /// No plan is lower. The plan is proved optimal when this equals `height`.
  Bytes lowerBound = 0;
};

/// Returns a checked plan, or an error that names the buffers whose constraints
/// are malformed or contradict each other.
llvm::Expected<Solution> solve(const Problem &problem,
                               const SolverOptions &options = {});

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_SOLVER_H
