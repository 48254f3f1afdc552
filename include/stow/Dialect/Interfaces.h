//===- Interfaces.h - What Stowage asks of other ops ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_INTERFACES_H
#define STOW_DIALECT_INTERFACES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "stow/Dialect/Attributes.h"

#include "stow/Dialect/Interfaces.h.inc"

#endif // STOW_DIALECT_INTERFACES_H
