//===- ApplySwaps.h - Write planned swaps into a copy -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SWAPPING_APPLYSWAPS_H
#define STOW_SWAPPING_APPLYSWAPS_H

#include "Swapping/SwapPlan.h"
#include "mlir/IR/IRMapping.h"

namespace stow {

/// Rewrites the clone that `clones` maps the surveyed function to.
void applySwaps(const SwapPlan &plan, const mlir::IRMapping &clones,
                llvm::ArrayRef<Pool> pools, unsigned pool);

} // namespace stow

#endif // STOW_SWAPPING_APPLYSWAPS_H
