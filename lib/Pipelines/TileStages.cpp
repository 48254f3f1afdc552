//===- TileStages.cpp - The tile and schedule stages ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Pipelines/Stages.h"
#include "stow/Transforms/TilePasses.h"

void stow::addTileStages(mlir::OpPassManager &pm, StageFilter runs,
                         const PipelineOptions &options) {
  // Tiling groups neighbours, and tries a budget on the order that it leaves.
  addOrderStages(pm, runs);
  if (runs("tile"))
    pm.addPass(createTile(
        {options.budget, options.alignment, options.arena, options.effort}));
}
