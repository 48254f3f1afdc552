//===- ListOrders.h - Good orders in near-linear time -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_ORDER_LISTORDERS_H
#define STOW_PLANNING_ORDER_LISTORDERS_H

#include "Planning/Order/Problem.h"
#include "llvm/ADT/ArrayRef.h"

namespace stow::order {

/// Each op as late as its readers allow. Of two predecessors, the one that
/// needs the most memory beyond what it leaves behind goes first, which is best
/// on a tree if `byNeed`; otherwise the given order decides.
std::vector<OpId> orderDepthFirst(const Problem &problem, bool byNeed);

/// Always runs the ready op that adds the fewest bytes.
std::vector<OpId> orderGreedily(const Problem &problem);

/// Follows `guide`, but runs an op as soon as that adds no bytes and its load
/// is below `ceiling`. If `defers`, ops that add bytes wait until they are
/// needed.
std::vector<OpId> tighten(const Problem &problem, llvm::ArrayRef<OpId> guide,
                          int64_t ceiling, bool defers);

} // namespace stow::order

#endif // STOW_PLANNING_ORDER_LISTORDERS_H
