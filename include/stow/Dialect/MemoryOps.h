//===- MemoryOps.h - Arenas, slots and events -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_MEMORYOPS_H
#define STOW_DIALECT_MEMORYOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "stow/Dialect/StowDialect.h"

#define GET_TYPEDEF_CLASSES
#include "stow/Dialect/MemoryTypes.h.inc"

#include "stow/Dialect/SwapOpInterface.h.inc"

#define GET_OP_CLASSES
#include "stow/Dialect/MemoryOps.h.inc"

#endif // STOW_DIALECT_MEMORYOPS_H
