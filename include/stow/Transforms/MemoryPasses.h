//===- MemoryPasses.h - Memory passes ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_MEMORYPASSES_H
#define STOW_TRANSFORMS_MEMORYPASSES_H

#include "mlir/Pass/Pass.h"

namespace stow {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "stow/Transforms/MemoryPasses.h.inc"

} // namespace stow

#endif // STOW_TRANSFORMS_MEMORYPASSES_H
