//===- TileStages.cpp - The tile and schedule stages ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Pipelines/Stages.h"

void stow::addTileStages(mlir::OpPassManager &pm, StageFilter runs,
                         const PipelineOptions &options) {
  addOrderStages(pm, runs);
}
