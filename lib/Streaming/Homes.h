//===- Homes.h - Which tensors are slow -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_STREAMING_HOMES_H
#define STOW_STREAMING_HOMES_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/SymbolTable.h"

namespace stow {

/// Whether `op` is a loop whose last operands, last block arguments and results
/// correspond one to one, so that each of them can stay in one memory.
bool carriesInPlace(mlir::Operation *op);

/// What such a loop's argument or result starts as. Null for other values.
mlir::Value getLoopInit(mlir::Value carried);

/// Whether `op` runs one of its regions once, and gives what that yields.
bool isBranch(mlir::Operation *op);

/// Tells which tensors lie in slow memory while a function is being streamed,
/// and moves them between the memories.
class Homes {
public:
  explicit Homes(bool hasSlowConstants) : hasSlowConstants(hasSlowConstants) {}

  bool isSlow(mlir::Value tensor);

  /// Whether a call or a return hands the operand on in the host pool.
  bool expectsSlow(mlir::OpOperand &operand);

  /// Makes a slow tensor into which each region of a branch puts that result.
  void createPlace(mlir::OpResult result);
  /// The slow tensor that a loop's or a branch's terminator is to update with
  /// this operand, or null.
  mlir::Value getPlace(mlir::OpOperand &yielded);

  /// `op` makes an empty tensor, or updates a slow one in place.
  static void markSlow(mlir::Operation *op);
  static void removeMarks(mlir::Operation *root);

  static mlir::Value createSlow(mlir::OpBuilder &builder, mlir::Value like);

  /// Without a `place`, these make a new tensor.
  static mlir::Value fetch(mlir::OpBuilder &builder, mlir::Value tensor,
                           mlir::Value place = {});
  static mlir::Value store(mlir::OpBuilder &builder, mlir::Value tensor,
                           mlir::Value place = {});

private:
  bool hasSlowConstants;
  llvm::DenseMap<mlir::Value, mlir::Value> places;
  mlir::SymbolTableCollection symbols;
};

} // namespace stow

#endif // STOW_STREAMING_HOMES_H
