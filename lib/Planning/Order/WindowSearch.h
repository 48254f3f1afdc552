//===- WindowSearch.h - The best order of a few ops -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_ORDER_WINDOWSEARCH_H
#define STOW_PLANNING_ORDER_WINDOWSEARCH_H

#include "Planning/Order/Progress.h"

namespace stow::order {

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

#endif // STOW_PLANNING_ORDER_WINDOWSEARCH_H
