//===- State.h - Pairs the loads and stores of state ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_STATE_H
#define STOW_BUFFERIZATION_STATE_H

#include "mlir/IR/BuiltinOps.h"

namespace stow {

/// Finds the stretches of blocks in which a memref argument or a global is only
/// loaded and stored whole, as a tensor that nothing else aliases. Each then
/// has one load, ahead of the stretch, and at most one store. Both are marked
/// `stow.state`: ops may pass them, and the stored value may be computed in the
/// loaded one.
void pairStateAccesses(mlir::ModuleOp module);

} // namespace stow

#endif // STOW_BUFFERIZATION_STATE_H
