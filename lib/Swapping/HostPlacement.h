//===- HostPlacement.h - Put given buffers on the host ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SWAPPING_HOSTPLACEMENT_H
#define STOW_SWAPPING_HOSTPLACEMENT_H

#include "Allocation/MemoryPlan.h"

namespace stow {

/// Whether anything in the module is marked as the host's.
bool usesHostPool(mlir::ModuleOp module);

/// Marks all of the `kinds` as the host's, and backs each host result with an
/// allocation of that pool.
mlir::LogicalResult placeOnHost(mlir::ModuleOp module,
                                llvm::ArrayRef<OnHost> kinds,
                                const PlannerOptions &options);

} // namespace stow

#endif // STOW_SWAPPING_HOSTPLACEMENT_H
