//===- Destinations.h - Gives tensor ops their own destinations -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_DESTINATIONS_H
#define STOW_BUFFERIZATION_DESTINATIONS_H

#include "Analysis/Tensors/SharedState.h"

namespace stow {

/// Wraps each elementwise op on tensors in a `linalg.generic`.
void lowerElementwiseOps(mlir::Operation *root);

/// Gives each use of an empty tensor a new one, right before the use, and each
/// op or loop that writes over a fill a new fill.
void separateDestinations(mlir::Operation *root, const SharedState &shared);

} // namespace stow

#endif // STOW_BUFFERIZATION_DESTINATIONS_H
