//===- StreamBlocks.h - Streams a module ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_STREAMING_STREAMBLOCKS_H
#define STOW_STREAMING_STREAMBLOCKS_H

#include "Planning/Stream/Planner.h"
#include "Scheduling/TileBlocks.h"
#include "mlir/IR/BuiltinOps.h"

namespace stow {

struct StreamGoal {
  /// The fast bytes to stay within, if that can be done.
  int64_t bytes = 0;
  int64_t alignment = 1;
  bool hasSlowConstants = false;
  /// Whether copies may run beside ops.
  bool mayOverlap = true;
  /// Temporaries go to the host pool only if they must, whatever that costs.
  bool sparesHost = false;
};

/// Rewrites the ops on tensors as nests that fetch and store slices of what
/// lies in the host pool, and chooses which other tensors lie there.
TileOutcome streamFunctions(mlir::ModuleOp module, const StreamGoal &goal,
                            stream::KnownNests &known);

} // namespace stow

#endif // STOW_STREAMING_STREAMBLOCKS_H
