//===- Registration.cpp - Makes Stowage known to a tool -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Registration.h"

#include "stow/Dialect/StowDialect.h"
#include "stow/Transforms/MemoryPasses.h"
#include "stow/Transforms/PartitionPasses.h"
#include "stow/Transforms/ShufflePasses.h"

void stow::registerStowDialect(mlir::DialectRegistry &registry) {
  registry.insert<StowDialect>();
}

void stow::registerStowPasses() {
  registerStowMemoryPasses();
  registerStowPartitionPasses();
  registerStowShufflePasses();
}
