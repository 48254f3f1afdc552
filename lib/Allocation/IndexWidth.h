//===- IndexWidth.h - Keeps plan and lowering at one index width *- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ALLOCATION_INDEXWIDTH_H
#define STOW_ALLOCATION_INDEXWIDTH_H

#include "Allocation/MemoryPlan.h"
#include "mlir/IR/IRMapping.h"

namespace stow {

/// The bits of an index, by the data layout that holds at `op`.
unsigned getIndexWidth(mlir::Operation *op);

/// A copy that keeps the data layout which the module inherits.
mlir::OwningOpRef<mlir::ModuleOp>
cloneDetached(mlir::ModuleOp module, mlir::IRMapping *clones = nullptr);

/// Gives `module` the contents of such a copy, and the attributes it has
/// gained.
void takeContents(mlir::ModuleOp module, mlir::ModuleOp copy);

/// Fails if a frame is larger than the data layout's index can address.
mlir::LogicalResult checkFramesFitIndex(const ModulePlan &plan);

/// Upstream's `convert-to-llvm` gives an index 64 bits, whatever the data
/// layout says. Where the layout's is narrower, and a slot's size or a C header
/// relies on that, this makes the function stop if it is lowered so. LLVM folds
/// the check away.
void insertIndexWidthChecks(const ModulePlan &plan, bool hasHeader);

} // namespace stow

#endif // STOW_ALLOCATION_INDEXWIDTH_H
