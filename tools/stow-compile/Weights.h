//===- Weights.h - Takes weights past the lowering --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_STOW_COMPILE_WEIGHTS_H
#define STOW_TOOLS_STOW_COMPILE_WEIGHTS_H

#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class Module;
} // namespace llvm

namespace stow::compile_tool {

/// The initial value of a global. Upstream would translate it, and LLVM emit
/// it, one element at a time.
struct Weight {
  llvm::StringRef symbol;
  /// The model's context owns them.
  llvm::ArrayRef<char> bytes;
  uint64_t alignment = 1;
};

/// Turns each global whose value lies in memory as the target needs it into a
/// declaration. Fails with an error if the bytes of a resource are missing.
mlir::FailureOr<llvm::SmallVector<Weight>> detachWeights(mlir::ModuleOp model);

/// Defines those declarations, each as one run of bytes.
void attachWeights(llvm::ArrayRef<Weight> weights, llvm::Module &code);

} // namespace stow::compile_tool

#endif // STOW_TOOLS_STOW_COMPILE_WEIGHTS_H
