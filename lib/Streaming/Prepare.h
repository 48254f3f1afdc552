//===- Prepare.h - Makes ops ready to be streamed ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_STREAMING_PREPARE_H
#define STOW_STREAMING_PREPARE_H

#include "Streaming/Homes.h"

namespace stow {

/// Spells ops out in forms that can be split, and keeps scalars out of memory.
/// A table that a body reads may take `mostBytes` without being gathered from.
void prepareForStreaming(mlir::Operation *function, Homes &homes,
                         int64_t mostBytes);

} // namespace stow

#endif // STOW_STREAMING_PREPARE_H
