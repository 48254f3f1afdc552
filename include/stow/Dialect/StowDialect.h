//===- StowDialect.h - The stow dialect -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_STOWDIALECT_H
#define STOW_DIALECT_STOWDIALECT_H

#include "mlir/IR/Dialect.h"

#include "stow/Dialect/StowDialect.h.inc"

#endif // STOW_DIALECT_STOWDIALECT_H
