//===- Registration.h - Makes Stowage known to a tool -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REGISTRATION_H
#define STOW_REGISTRATION_H

#include "mlir/IR/DialectRegistry.h"

namespace stow {

/// Adds the stow dialect to `registry`, and the upstream dialects and interface
/// models on which the passes rely.
void registerStowDialect(mlir::DialectRegistry &registry);

/// Registers every pass and pipeline, for textual pass pipelines.
void registerStowPasses();

} // namespace stow

#endif // STOW_REGISTRATION_H
