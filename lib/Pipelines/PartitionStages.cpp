//===- PartitionStages.cpp - Partition stages -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Pipelines/Stages.h"

void stow::addPartitionStages(mlir::OpPassManager &pm, StageFilter runs) {}
