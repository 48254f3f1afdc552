//===- TensorAccesses.h - What ops do to tensor operands --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_TENSORACCESSES_H
#define STOW_BUFFERIZATION_TENSORACCESSES_H

#include "Bufferization/Signatures.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"

namespace stow {

/// Tells what an op will do to the buffer of an operand. Calls are judged by
/// their signatures, and control flow only hands buffers on; other ops are
/// asked through `BufferizableOpInterface`.
class TensorAccesses {
public:
  TensorAccesses(Signatures &signatures,
                 const mlir::bufferization::BufferizationOptions &options)
      : state(options), signatures(signatures) {}

  /// Whether the contents of the operand matter, to the op or to a view that
  /// it makes.
  bool reads(mlir::OpOperand &use);

  bool writes(mlir::OpOperand &use);

  /// Whether the operand's buffer can afterwards be reached as a memref.
  bool exposes(mlir::OpOperand &use);

  /// Whether the op is of no use if it writes to a copy of the operand.
  bool needsOwnBuffer(mlir::OpOperand &use);

  /// Whether the op reads each element of `input` just before it writes the
  /// same element of `output`.
  bool goesInStep(mlir::OpOperand &input, mlir::OpOperand &output);

  /// Null for calls and control flow, whose models work only inside One-Shot
  /// Bufferize's own analysis.
  static mlir::bufferization::BufferizableOpInterface
  getModel(mlir::Operation *op);

  /// For the methods of a model. It holds no results of an analysis.
  const mlir::bufferization::AnalysisState state;

private:
  Signatures &signatures;
};

} // namespace stow

#endif // STOW_BUFFERIZATION_TENSORACCESSES_H
