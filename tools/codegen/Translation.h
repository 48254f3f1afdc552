//===- Translation.h - From the LLVM dialect to LLVM IR ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_CODEGEN_TRANSLATION_H
#define STOW_TOOLS_CODEGEN_TRANSLATION_H

#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class Function;
class LLVMContext;
class Module;
} // namespace llvm

namespace stow::codegen {

/// Asks for the function's C interface, and returns that symbol's name.
std::string requestCInterface(mlir::Operation *function);

/// Removes the attributes of arguments and results that are ours, of which the
/// translation would warn.
void dropAnnotations(mlir::ModuleOp module);

/// Names an op that no conversion took. Translating to LLVM would blame the
/// first of the casts that are left round it.
mlir::LogicalResult checkLowered(mlir::ModuleOp module);

/// Adds `void name(void **)`, which calls `entry` with the values or the
/// descriptors that the array points to. The first pointer is for the results,
/// and is skipped if there are none.
void addCaller(llvm::Function &entry, bool hasResults, const llvm::Twine &name);

} // namespace stow::codegen

#endif // STOW_TOOLS_CODEGEN_TRANSLATION_H
