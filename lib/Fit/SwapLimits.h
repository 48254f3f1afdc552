//===- SwapLimits.h - Why swaps can do no more ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_FIT_SWAPLIMITS_H
#define STOW_FIT_SWAPLIMITS_H

#include "Report/Refusal.h"
#include "Swapping/SwapSearch.h"

namespace stow {

/// Gives the refusal its cause. `source` is the module before its swaps.
void explainSwapLimits(Refusal &refusal, mlir::ModuleOp source,
                       const PlannerOptions &options, const SwapOptions &swaps);

} // namespace stow

#endif // STOW_FIT_SWAPLIMITS_H
