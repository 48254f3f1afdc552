//===- Steps.h - The steps that lower TOSA ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_CONVERSION_TOSA_STEPS_H
#define STOW_CONVERSION_TOSA_STEPS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"

/// In the order in which they run. Those that can fail diagnose the cause.
namespace stow::tosa_lowering {

bool isTosa(mlir::Operation *op);

/// Starts the error for an op that cannot be lowered.
mlir::InFlightDiagnostic refuse(mlir::Operation *op);

/// `value`, or a `tensor.cast` of it if it has another type.
mlir::Value castTo(mlir::OpBuilder &builder, mlir::Type type,
                   mlir::Value value);

/// Turns variables into `ml_program` globals.
mlir::LogicalResult lowerVariables(mlir::ModuleOp module);

/// Turns `tosa.cond_if` and `tosa.while_loop` into `scf`.
mlir::LogicalResult lowerControlFlow(mlir::Operation *function);

/// Gives each TOSA op the result types that follow from its operands, which is
/// what upstream's patterns assume. Other ops get casts to the types they had.
mlir::LogicalResult inferShapes(mlir::Operation *function);

/// Makes TOSA ops work on the stored integers of quantized tensors.
void useStoredIntegers(mlir::Operation *function);

/// Refuses an op that no pattern lowers, or on which one would crash.
mlir::LogicalResult checkLowerable(mlir::Operation *op);

/// Puts shifts and zero points that are no constants in a form that upstream's
/// patterns take.
void adaptParameters(mlir::Operation *op);

/// Adds the patterns that take the place of upstream's.
void populateOwnPatterns(mlir::RewritePatternSet &patterns);

/// Lowers the ops that remain to `linalg`, `tensor`, `scf` and `arith`.
mlir::LogicalResult lowerOps(llvm::ArrayRef<mlir::Operation *> functions);

/// Once lowered, removes the run-time broadcasts of an extent to itself.
void dropIdleBroadcasts(mlir::Operation *function);

} // namespace stow::tosa_lowering

#endif // STOW_CONVERSION_TOSA_STEPS_H
