//===- Stages.h - The tensor stages of stow-pipeline ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PIPELINES_STAGES_H
#define STOW_PIPELINES_STAGES_H

#include "mlir/Pass/PassManager.h"

namespace stow {

/// Tells whether the stage of this name runs, or `skip` leaves it out.
using StageFilter = llvm::function_ref<bool(llvm::StringRef)>;

/// "raise" and "canonicalize".
void addShuffleStages(mlir::OpPassManager &pm, StageFilter runs);

/// "partition" and "fuse".
void addPartitionStages(mlir::OpPassManager &pm, StageFilter runs);

} // namespace stow

#endif // STOW_PIPELINES_STAGES_H
