//===- ShuffleStages.cpp - Shuffle stages ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/QuantizedSignatures.h"
#include "Pipelines/Stages.h"
#include "stow/Transforms/ShufflePasses.h"

void stow::addShuffleStages(mlir::OpPassManager &pm, StageFilter runs) {
  if (runs("raise"))
    pm.addPass(createRaiseShuffles());
  if (runs("canonicalize"))
    pm.addPass(createCanonicalizeShuffles());
  pm.addPass(createStoreQuantizedSignatures());
}
