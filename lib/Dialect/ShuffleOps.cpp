//===- ShuffleOps.cpp - Shuffle ops ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Dialect/StowDialect.h"

void stow::StowDialect::registerShuffleOps() {}
