//===- Optimizing.h - Optimizes LLVM IR for a machine -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_STOW_COMPILE_OPTIMIZING_H
#define STOW_TOOLS_STOW_COMPILE_OPTIMIZING_H

#include "llvm/Passes/OptimizationLevel.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace stow::compile_tool {

/// Runs LLVM's default pipeline, and picks a code model that reaches all data.
void optimize(llvm::Module &code, llvm::TargetMachine &machine,
              llvm::OptimizationLevel level);

} // namespace stow::compile_tool

#endif // STOW_TOOLS_STOW_COMPILE_OPTIMIZING_H
