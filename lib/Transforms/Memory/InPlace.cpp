//===- InPlace.cpp - Chooses destinations by liveness ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Memory/InPlace.h"

void stow::chooseDestinations(mlir::ModuleOp module) {}
