//===- Checker.h - Checks an order of ops -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_ORDER_CHECKER_H
#define STOW_PLANNING_ORDER_CHECKER_H

#include "Planning/Order/Problem.h"
#include "llvm/ADT/ArrayRef.h"

#include <optional>

namespace stow::order {

/// The peak of `order`, or nothing unless it runs each op once, after its
/// predecessors. This shares no code with the solvers.
std::optional<int64_t> check(const Problem &problem,
                             llvm::ArrayRef<OpId> order);

} // namespace stow::order

#endif // STOW_PLANNING_ORDER_CHECKER_H
