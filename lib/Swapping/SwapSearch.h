//===- SwapSearch.h - Searches for swaps whose offsets fit ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SWAPPING_SWAPSEARCH_H
#define STOW_SWAPPING_SWAPSEARCH_H

#include "Allocation/Budget.h"
#include "Planning/Swap/Solver.h"

namespace stow {

struct SwapOptions {
  swaps::SolverOptions solver;
  /// Otherwise only buffers that live on the host are swapped.
  bool mayEvict = true;
};

/// The quickest swaps with which one pool fits, or else the smallest. Only
/// offsets tell whether a capacity holds, so it plans swaps for a load, solves
/// the offsets, and moves the load by what they miss or spare. The result is
/// `module` itself if that needs no swaps, and else a copy.
mlir::FailureOr<PlannedModule> searchSwaps(mlir::ModuleOp module,
                                           const PlannerOptions &options,
                                           const SwapOptions &swaps,
                                           unsigned pool);

} // namespace stow

#endif // STOW_SWAPPING_SWAPSEARCH_H
