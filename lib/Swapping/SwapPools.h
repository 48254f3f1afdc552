//===- SwapPools.h - Swaps for all pools of a module ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SWAPPING_SWAPPOOLS_H
#define STOW_SWAPPING_SWAPPOOLS_H

#include "Swapping/SwapSearch.h"

namespace stow {

struct SwappedModule : PlannedModule {
  /// What the search started from.
  mlir::ModuleOp source;
};

/// Runs `searchSwaps` for one pool after another. Host buffers are fetched
/// whole or in slices, whichever fits and is quicker.
mlir::FailureOr<SwappedModule> swapPools(mlir::ModuleOp module,
                                         const PlannerOptions &options,
                                         const SwapOptions &swaps);

} // namespace stow

#endif // STOW_SWAPPING_SWAPPOOLS_H
