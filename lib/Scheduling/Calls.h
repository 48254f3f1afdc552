//===- Calls.h - Lets tiling see through calls ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SCHEDULING_CALLS_H
#define STOW_SCHEDULING_CALLS_H

#include "mlir/IR/BuiltinOps.h"

namespace stow {

/// Whether `inlineTensorCalls` would change anything.
bool hasTensorCalls(mlir::ModuleOp module);

/// Inlines the private functions that do nothing but compute on tensors, as
/// long as the module does not grow out of proportion.
void inlineTensorCalls(mlir::ModuleOp module);

/// Gives a `stow.passed_bound` to each dynamic argument of a private function
/// for which all calls pass something bounded.
void boundArguments(mlir::ModuleOp module);

} // namespace stow

#endif // STOW_SCHEDULING_CALLS_H
