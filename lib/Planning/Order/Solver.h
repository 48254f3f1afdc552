//===- Solver.h - Orders ops for the lowest peak ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_ORDER_SOLVER_H
#define STOW_PLANNING_ORDER_SOLVER_H

#include "Planning/Order/Problem.h"

namespace stow::order {

/// Up to this many ops the answer is always optimal.
inline constexpr size_t maxExactSize = 16;

/// An order with a lower peak than the given one, or else the given one. The
/// work is near-linear in the size of the problem.
Solution solve(const Problem &problem);

} // namespace stow::order

#endif // STOW_PLANNING_ORDER_SOLVER_H
