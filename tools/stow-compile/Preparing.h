//===- Preparing.h - Writes a tool's options into a model -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_STOW_COMPILE_PREPARING_H
#define STOW_TOOLS_STOW_COMPILE_PREPARING_H

#include "mlir/IR/BuiltinOps.h"

/// Failures are diagnosed.
namespace stow::compile_tool {

/// Gives the data layout an index as wide as the target's pointers. A model
/// that states another width is refused, as is one that was planned with one.
mlir::LogicalResult setIndexWidth(mlir::ModuleOp model, unsigned bits,
                                  bool isPlanned);

mlir::LogicalResult renameEntry(mlir::ModuleOp model, llvm::StringRef name);

/// `text` is a `#stow.target`.
mlir::LogicalResult setMachine(mlir::ModuleOp model, llvm::StringRef text);

/// `text` is as "arg0:0.5:-128" or "result0:0.5:-128".
mlir::LogicalResult setQuantization(mlir::ModuleOp model, llvm::StringRef text);

} // namespace stow::compile_tool

#endif // STOW_TOOLS_STOW_COMPILE_PREPARING_H
