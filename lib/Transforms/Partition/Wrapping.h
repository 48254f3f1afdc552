//===- Wrapping.h - Turn groups of ops into regions -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_PARTITION_WRAPPING_H
#define STOW_TRANSFORMS_PARTITION_WRAPPING_H

#include "Analysis/Tensors/OpGraph.h"

namespace stow {

/// Puts the ops of `graph` in the order of `solution`, with those of each
/// partition inside a `stow.partition`.
void wrapPartitions(const OpGraph &graph, const partition::Solution &solution);

} // namespace stow

#endif // STOW_TRANSFORMS_PARTITION_WRAPPING_H
