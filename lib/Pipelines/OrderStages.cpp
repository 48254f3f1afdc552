//===- OrderStages.cpp - The schedule stage -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Pipelines/Stages.h"
#include "stow/Transforms/OrderPasses.h"

void stow::addOrderStages(mlir::OpPassManager &pm, StageFilter runs) {
  if (runs("schedule"))
    pm.addPass(createSchedule());
}
