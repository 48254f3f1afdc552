//===- PartitionOps.h - Groups of ops ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_PARTITIONOPS_H
#define STOW_DIALECT_PARTITIONOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "stow/Dialect/StowDialect.h"

#define GET_OP_CLASSES
#include "stow/Dialect/PartitionOps.h.inc"

#endif // STOW_DIALECT_PARTITIONOPS_H
