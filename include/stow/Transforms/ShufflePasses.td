//===- ShufflePasses.td - Passes on shuffles and casts -----*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_SHUFFLEPASSES_TD
#define STOW_TRANSFORMS_SHUFFLEPASSES_TD

include "mlir/Pass/PassBase.td"

def LowerTensors : Pass<"stow-lower-tensors"> {
  let summary = "Turn shuffles and casts into upstream ops";
  let description = [{
    A shuffle that moves no data becomes a view. Any other run of shuffles and
    casts, each read only by the next, becomes one linalg op. Partitions are
    inlined, and layout encodings are removed from all types.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::tensor::TensorDialect"];
}

#endif // STOW_TRANSFORMS_SHUFFLEPASSES_TD
