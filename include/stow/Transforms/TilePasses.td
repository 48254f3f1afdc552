//===- TilePasses.td - Runs the peak slice by slice --------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_TILEPASSES_TD
#define STOW_TRANSFORMS_TILEPASSES_TD

include "stow/Transforms/BudgetOptions.td"

def Tile : Pass<"stow-tile"> {
  let summary = "Run the ops at the peak slice by slice";
  let description = [{
    Replaces groups of tensor ops with `scf.for` loops, up to three deep, so
    that what passes between them never exists whole. A loop splits a parallel
    dimension, static or dynamic, or a sum in its own order, so results keep
    their bits. Convolutions keep their halos in rings, or compute them again.
    Halos and trips may add a tenth to the work, or double it if only that meets
    a budget. An elementwise op that is read only in parts, as by a gather, is
    computed only there.

    Without a budget the pass aims for the lowest peak. With one, or with a
    capacity on the first pool of `stow.target`, it tiles only as much as the
    program needs to fit; it finds that out by planning a copy of the module
    with the given `alignment`, `arena` and `effort`. Either way it takes the
    largest slices that do the job. It never fails for want of memory: that is
    for `stow-plan-memory` to report.

    Groups are runs of neighbouring ops, so `stow-schedule` should come first.
    The choice is by dynamic programming on estimated live bytes, and is not
    always the best there is. Only `stow-fit` inlines calls and streams.

    For example, from

    ```mlir
    func.func @f(%x: tensor<64x64xf32>, %v: tensor<64xf32>, %y: tensor<64xf32>) -> tensor<64xf32> {
      %e = tensor.empty() : tensor<64x64xf32>
      %a = linalg.exp ins(%x : tensor<64x64xf32>)
          outs(%e : tensor<64x64xf32>) -> tensor<64x64xf32>
      %b = linalg.matvec ins(%a, %v : tensor<64x64xf32>, tensor<64xf32>)
          outs(%y : tensor<64xf32>) -> tensor<64xf32>
      return %b : tensor<64xf32>
    }
    ```

    `stow-opt --stow-tile=budget=12KiB` gives this, where only half of `%a` exists at a time:

    ```mlir
    %whole = tensor.empty() : tensor<64xf32>
    %b = scf.for %i = %c0 to %c2 step %c1 iter_args(%so_far = %whole) -> (tensor<64xf32>) {
      %row = affine.apply #map(%i)
      %x_part = tensor.extract_slice %x[%row, 0] [32, 64] [1, 1] : ...
      %e = tensor.empty() : tensor<32x64xf32>
      %a_part = linalg.exp ins(%x_part : tensor<32x64xf32>) outs(%e : ...
      %y_part = tensor.extract_slice %y[%row] [32] [1] : ...
      %b_part = linalg.matvec ins(%a_part, %v : ...) outs(%y_part : ...
      %next = tensor.insert_slice %b_part into %so_far[%row] [32] [1] : ...
      scf.yield %next : tensor<64xf32>
    }
    return %b : tensor<64xf32>
    ```
  }];
  let options = plannerOptions # [hostOption];
  let dependentDialects = ["::mlir::affine::AffineDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::tensor::TensorDialect"];
}

#endif // STOW_TRANSFORMS_TILEPASSES_TD
