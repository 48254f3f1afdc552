//===- Dialects.h - What a model may hold -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_STOW_COMPILE_DIALECTS_H
#define STOW_TOOLS_STOW_COMPILE_DIALECTS_H

#include "mlir/IR/DialectRegistry.h"

namespace stow::compile_tool {

/// The dialects that Stowage plans or that can be lowered for a processor. All
/// of upstream's would make a static executable several times as large.
mlir::DialectRegistry getRegistry();

} // namespace stow::compile_tool

#endif // STOW_TOOLS_STOW_COMPILE_DIALECTS_H
