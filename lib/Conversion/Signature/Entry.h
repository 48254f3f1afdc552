//===- Entry.h - A model's entry point --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_CONVERSION_SIGNATURE_ENTRY_H
#define STOW_CONVERSION_SIGNATURE_ENTRY_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace stow {

/// The public `@main`, or else the first public function. If there is none,
/// this emits an error and returns null.
mlir::func::FuncOp findEntry(mlir::ModuleOp module);

/// Whether an op of the module calls the function, or takes its address.
bool isReferenced(mlir::func::FuncOp function);

} // namespace stow

#endif // STOW_CONVERSION_SIGNATURE_ENTRY_H
