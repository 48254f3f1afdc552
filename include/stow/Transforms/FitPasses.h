//===- FitPasses.h - Passes that meet a budget ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_FITPASSES_H
#define STOW_TRANSFORMS_FITPASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "stow/PlanOptions.h"

namespace stow {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "stow/Transforms/FitPasses.h.inc"
} // namespace stow

#endif // STOW_TRANSFORMS_FITPASSES_H
