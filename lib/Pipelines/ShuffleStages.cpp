//===- ShuffleStages.cpp - Shuffle stages ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Pipelines/Stages.h"

void stow::addShuffleStages(mlir::OpPassManager &pm, StageFilter runs) {}
