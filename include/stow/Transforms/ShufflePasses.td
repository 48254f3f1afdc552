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

    For example, from

    ```mlir
    func.func @f(%x: tensor<4x8xf32>) -> tensor<8x4xf16> {
      %e = tensor.empty() : tensor<8x4xf32>
      %t = linalg.transpose ins(%x : tensor<4x8xf32>)
          outs(%e : tensor<8x4xf32>) permutation = [1, 0]
      %h = arith.truncf %t : tensor<8x4xf32> to tensor<8x4xf16>
      return %h : tensor<8x4xf16>
    }
    ```

    `stow-opt --stow-raise` gives:

    ```mlir
    func.func @f(%x: tensor<4x8xf32>) -> tensor<8x4xf16> {
      %t = stow.shuffle %x permute [1, 0] : tensor<4x8xf32> -> tensor<8x4xf32>
      %h = stow.typecvt %t : tensor<8x4xf32> -> tensor<8x4xf16>
      return %h : tensor<8x4xf16>
    }
    ```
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

    For example, from

    ```mlir
    func.func @f(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
      %a = stow.shuffle %x permute [1, 0] : tensor<4x8xf32> -> tensor<8x4xf32>
      %b = math.exp %a : tensor<8x4xf32>
      %c = stow.shuffle %b permute [1, 0] : tensor<8x4xf32> -> tensor<4x8xf32>
      return %c : tensor<4x8xf32>
    }
    ```

    `stow-opt --stow-canonicalize` gives:

    ```mlir
    func.func @f(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
      %b = math.exp %x : tensor<4x8xf32>
      return %b : tensor<4x8xf32>
    }
    ```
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

    For example, from

    ```mlir
    func.func @f(%x: tensor<4x8xf32>) -> tensor<8x4xf16> {
      %t = stow.shuffle %x permute [1, 0] : tensor<4x8xf32> -> tensor<8x4xf32>
      %h = stow.typecvt %t : tensor<8x4xf32> -> tensor<8x4xf16>
      return %h : tensor<8x4xf16>
    }
    ```

    `stow-opt --stow-lower-tensors` gives:

    ```mlir
    func.func @f(%x: tensor<4x8xf32>) -> tensor<8x4xf16> {
      %e = tensor.empty() : tensor<8x4xf16>
      %h = linalg.generic {...} ins(%x : tensor<4x8xf32>) outs(%e : tensor<8x4xf16>) {
      ^bb0(%in: f32, %out: f16):
        %cast = arith.truncf %in : f32 to f16
        linalg.yield %cast : f16
      } -> tensor<8x4xf16>
      return %h : tensor<8x4xf16>
    }
    ```
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::tensor::TensorDialect"];
}

#endif // STOW_TRANSFORMS_SHUFFLEPASSES_TD
