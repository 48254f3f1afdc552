//===- SignaturePasses.h - Passes on an entry point ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_SIGNATUREPASSES_H
#define STOW_TRANSFORMS_SIGNATUREPASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace stow {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "stow/Transforms/SignaturePasses.h.inc"
} // namespace stow

#endif // STOW_TRANSFORMS_SIGNATUREPASSES_H
