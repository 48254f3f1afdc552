//===- PartitionStages.cpp - Partition stages -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Pipelines/Stages.h"
#include "stow/Transforms/PartitionPasses.h"

void stow::addPartitionStages(mlir::OpPassManager &pm, StageFilter runs) {
  if (runs("partition"))
    pm.addPass(createPartitionPass());
  if (runs("fuse"))
    pm.addPass(createFusePass());
}
