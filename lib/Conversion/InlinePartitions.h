//===- InlinePartitions.h - Dissolve stow.partition -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_CONVERSION_INLINEPARTITIONS_H
#define STOW_CONVERSION_INLINEPARTITIONS_H

#include "mlir/IR/Operation.h"

namespace stow {

/// Replaces each `stow.partition` under `root` by the ops of its body.
void inlinePartitions(mlir::Operation *root);

} // namespace stow

#endif // STOW_CONVERSION_INLINEPARTITIONS_H
