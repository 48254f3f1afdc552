//===- GpuPasses.h - From a plan to a GPU -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_GPUPASSES_H
#define STOW_TRANSFORMS_GPUPASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace stow {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "stow/Transforms/GpuPasses.h.inc"

} // namespace stow

#endif // STOW_TRANSFORMS_GPUPASSES_H
