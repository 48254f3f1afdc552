//===- Lowering.h - From a planned model to LLVM IR -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_STOW_COMPILE_LOWERING_H
#define STOW_TOOLS_STOW_COMPILE_LOWERING_H

#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace stow::compile_tool {

/// The symbol that `isCallable` adds; see `codegen::addCaller`.
inline constexpr llvm::StringLiteral callerName = "stowCallEntry";

/// Lowers by upstream's passes. The result exports the C interface of each
/// public function, and needs nothing of the model or its context. Failures are
/// diagnosed, and give null.
std::unique_ptr<llvm::Module> lowerToLlvm(mlir::ModuleOp model,
                                          const llvm::TargetMachine &machine,
                                          bool isCallable,
                                          llvm::LLVMContext &context);

} // namespace stow::compile_tool

#endif // STOW_TOOLS_STOW_COMPILE_LOWERING_H
