//===- OrderPasses.h - Reorders and reuses in place -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_ORDERPASSES_H
#define STOW_TRANSFORMS_ORDERPASSES_H

#include "mlir/Pass/Pass.h"

namespace stow {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "stow/Transforms/OrderPasses.h.inc"

} // namespace stow

#endif // STOW_TRANSFORMS_ORDERPASSES_H
