//===- PlaceTransfers.h - Puts slow buffers on the host ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_STREAMING_PLACETRANSFERS_H
#define STOW_STREAMING_PLACETRANSFERS_H

#include "mlir/IR/BuiltinOps.h"

namespace stow {

/// Once a streamed module is bufferized, moves the buffers that are only
/// fetched from and stored to into the host pool. Each copy that bufferization
/// has left becomes a swap, or two by way of `stagingBytes` on the device.
/// Fails if it cannot tell on which side some buffer lies.
mlir::LogicalResult placeTransfers(mlir::ModuleOp module, int64_t stagingBytes);

} // namespace stow

#endif // STOW_STREAMING_PLACETRANSFERS_H
