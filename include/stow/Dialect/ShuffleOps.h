//===- ShuffleOps.h - Shuffles and casts ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_SHUFFLEOPS_H
#define STOW_DIALECT_SHUFFLEOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "stow/Dialect/Attributes.h"

#include "stow/Dialect/ShuffleEnums.h.inc"

#define GET_OP_CLASSES
#include "stow/Dialect/ShuffleOps.h.inc"

#endif // STOW_DIALECT_SHUFFLEOPS_H
