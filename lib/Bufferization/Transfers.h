//===- Transfers.h - Bufferizes fetches and stores --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_TRANSFERS_H
#define STOW_BUFFERIZATION_TRANSFERS_H

#include "mlir/IR/DialectRegistry.h"

namespace stow {

/// Marks a swap that is to run a trip ahead of its loop, or behind it.
inline constexpr llvm::StringLiteral overlapsTrips = "stow.overlaps_trips";

void registerTransferModels(mlir::DialectRegistry &registry);

} // namespace stow

#endif // STOW_BUFFERIZATION_TRANSFERS_H
