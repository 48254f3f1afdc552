//===- OverlapNests.h - Overlaps copies between nests -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_STREAMING_OVERLAPNESTS_H
#define STOW_STREAMING_OVERLAPNESTS_H

#include "mlir/IR/BuiltinOps.h"

namespace stow {

/// Marks a function that is streamed, and whose copies may overlap its ops.
inline constexpr llvm::StringLiteral overlapsNests = "stow.overlaps_nests";

/// In the block of each such function, starts fetches as early and awaits
/// stores as late as `capacity` bytes allow. So a nest's first fetch overlaps
/// the end of the nest before it. Nothing moves past a loop, which needs the
/// link itself.
void overlapNests(mlir::ModuleOp module, int64_t capacity, int64_t alignment);

} // namespace stow

#endif // STOW_STREAMING_OVERLAPNESTS_H
