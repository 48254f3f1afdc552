//===- Npu.h - The npu dialect and its passes -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NPU_H
#define NPU_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "stow/Dialect/Interfaces.h"

#include "NpuDialect.h.inc"
#define GET_OP_CLASSES
#include "NpuOps.h.inc"

namespace npu {

/// Tells upstream, and so Stowage, how to tile and bufferize the compute ops.
void registerModels(mlir::DialectRegistry &registry);

/// Replaces Stowage's swaps and waits by DMA ops.
void lowerSwaps(mlir::ModuleOp module);

/// Replaces each npu op, and each copy within SRAM, by a call of the driver.
void lowerToDriverCalls(mlir::ModuleOp module);

} // namespace npu

#endif // NPU_H
