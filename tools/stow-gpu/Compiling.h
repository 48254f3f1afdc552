//===- Compiling.h - From the gpu dialect to an executable ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_STOW_GPU_COMPILING_H
#define STOW_TOOLS_STOW_GPU_COMPILING_H

#include "Planning.h"

namespace stow::gpu_tool {

/// Compiles both versions, and links them with the library `harness`. Failures
/// are diagnosed.
mlir::LogicalResult writeExecutable(Versions &versions, llvm::StringRef harness,
                                    llvm::StringRef path);

} // namespace stow::gpu_tool

#endif // STOW_TOOLS_STOW_GPU_COMPILING_H
