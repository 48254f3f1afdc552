//===- MemoryPasses.h - From tensors to one planned arena ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_MEMORYPASSES_H
#define STOW_TRANSFORMS_MEMORYPASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "stow/PlanOptions.h"

namespace stow {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "stow/Transforms/MemoryPasses.h.inc"

} // namespace stow

#endif // STOW_TRANSFORMS_MEMORYPASSES_H
