//===- ShufflePasses.td - Passes on shuffles and casts -----*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_SHUFFLEPASSES_TD
#define STOW_TRANSFORMS_SHUFFLEPASSES_TD

include "mlir/Pass/PassBase.td"

def RaiseShuffles : Pass<"stow-raise"> {
  let summary = "Turn upstream transposes, packs, reshapes and casts into ours";
  let description = [{
    Recognises `linalg.pack`, `linalg.unpack`, reshapes, linalg ops that only
    permute and cast, and `arith` and `quant` casts on tensors. An op stays as
    it is if it carries a `stow.*` annotation, or writes into a
    `bufferization.alloc_tensor`.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::stow::StowDialect"];
}

def CanonicalizeShuffles : Pass<"stow-canonicalize"> {
  let summary = "Compose, cancel, share and move shuffles and casts";
  let description = [{
    Composes the index maps of neighbouring shuffles, merges casts where no
    result changes, folds constants and shares equal results. It then changes
    the layout in which elementwise ops, broadcasts, pads, slices, concats and
    reductions work, where that lowers the bytes that shuffles move. For each
    layout that a shuffle suggests, a minimum cut finds the best set of ops to
    change. Layouts are tried one after another, so the whole is not optimal.

    No upstream folder runs, since some of them change values.
  }];
  let options = [
    Option<"lossy", "lossy", "bool", "false",
           "Merge all neighbouring casts, even where that changes results">];
}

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
