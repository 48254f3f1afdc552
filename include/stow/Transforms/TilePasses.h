//===- TilePasses.h - Runs the peak slice by slice --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_TILEPASSES_H
#define STOW_TRANSFORMS_TILEPASSES_H

#include "mlir/Pass/Pass.h"
#include "stow/PlanOptions.h"

namespace stow {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "stow/Transforms/TilePasses.h.inc"

} // namespace stow

#endif // STOW_TRANSFORMS_TILEPASSES_H
