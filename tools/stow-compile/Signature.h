//===- Signature.h - Tells a program how to call a model --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_STOW_COMPILE_SIGNATURE_H
#define STOW_TOOLS_STOW_COMPILE_SIGNATURE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stow::compile_tool {

/// The arguments and results of a planned function, as JSON. Fails with an
/// error if one is neither a number nor a contiguous buffer of numbers.
mlir::FailureOr<std::string> describeSignature(mlir::func::FuncOp function);

} // namespace stow::compile_tool

#endif // STOW_TOOLS_STOW_COMPILE_SIGNATURE_H
