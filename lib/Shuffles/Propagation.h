//===- Propagation.h - Move shuffles through other ops ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SHUFFLES_PROPAGATION_H
#define STOW_SHUFFLES_PROPAGATION_H

#include "Dialect/ConstantFolding.h"

namespace stow {

/// Makes ops under `root` work in other layouts where shuffles would then move
/// fewer bytes. It leaves a shuffle on every side of each op that it changes,
/// for the caller to cancel. Returns whether it changed any; if so, another
/// round may find more.
bool propagateShuffles(mlir::Operation *root, IsSharedResource isShared);

} // namespace stow

#endif // STOW_SHUFFLES_PROPAGATION_H
