//===- Searches.h - The searches that the solver combines -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_ORDER_SEARCHES_H
#define STOW_PLANNING_ORDER_SEARCHES_H

#include "Planning/Order/Progress.h"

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

inline constexpr size_t maxWindowSize = 64;

struct WindowResult {
  /// The highest load in the window, as it is left.
  int64_t peak;
  /// Whether the search ended before its steps ran out.
  bool isOptimal;
};

/// Gives `window`, a run of consecutive ops of a valid order, the order with
/// the lowest peak that is found in `steps`, which are counted down. `progress`
/// stands before the window, and is left there. Loads outside do not change.
WindowResult searchWindow(const Problem &problem, Progress &progress,
                          llvm::MutableArrayRef<OpId> window, int64_t &steps);

} // namespace stow::order

#endif // STOW_PLANNING_ORDER_SEARCHES_H
