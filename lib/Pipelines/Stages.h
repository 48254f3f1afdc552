//===- Stages.h - The tensor stages of stow-pipeline ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PIPELINES_STAGES_H
#define STOW_PIPELINES_STAGES_H

#include "stow/Pipelines/Pipelines.h"

namespace stow {

/// What is wrong with the options, if anything.
std::optional<std::string> findBadOption(const PipelineOptions &options);

/// Tells whether the stage of this name runs, or `skip` leaves it out.
using StageFilter = llvm::function_ref<bool(llvm::StringRef)>;

/// "raise" and "canonicalize".
void addShuffleStages(mlir::OpPassManager &pm, StageFilter runs);

/// "partition" and "fuse".
void addPartitionStages(mlir::OpPassManager &pm, StageFilter runs);

/// "tile", and then the order stages.
void addTileStages(mlir::OpPassManager &pm, StageFilter runs,
                   const PipelineOptions &options);

/// "schedule".
void addOrderStages(mlir::OpPassManager &pm, StageFilter runs);

} // namespace stow

#endif // STOW_PIPELINES_STAGES_H
