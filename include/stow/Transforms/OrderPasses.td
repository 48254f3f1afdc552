//===- OrderPasses.td - Reorders and reuses in place -------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_ORDERPASSES_TD
#define STOW_TRANSFORMS_ORDERPASSES_TD

include "mlir/Pass/PassBase.td"

def Schedule : Pass<"stow-schedule"> {
  let summary = "Order tensor ops for the lowest peak of live bytes";
  let description = [{
    Reorders each block within its dependences and side effects. The load of an
    order is what `stow-bufferize` will make of it, with views and in-place
    updates. Small blocks are solved exactly, by a search over the sets of ops
    that have run. Large ones start from the best of several list orders, and
    the ops around the peak are then searched again, in near-linear time. A
    block keeps its order unless another has a lower peak.

    Fills, broadcasts and other nearly free values that would stay alive across
    the peak are computed again where they are next used. Each such op gets a
    `stow.recomputed` of its own, so that `cse` keeps it.

    Ops marked `stow.keep` are never duplicated. Functions that use streams,
    tokens or `stow.any_order` are left alone.

    For example, from

    ```mlir
    func.func @f(%x: tensor<256xf32>, %i: index) -> (f32, f32) {
      %a = math.exp %x : tensor<256xf32>
      %b = math.log %x : tensor<256xf32>
      %p = tensor.extract %a[%i] : tensor<256xf32>
      %q = tensor.extract %b[%i] : tensor<256xf32>
      return %p, %q : f32, f32
    }
    ```

    `stow-opt --stow-schedule` gives this, where `%a` dies before `%b` is made:

    ```mlir
    func.func @f(%x: tensor<256xf32>, %i: index) -> (f32, f32) {
      %a = math.exp %x : tensor<256xf32>
      %p = tensor.extract %a[%i] : tensor<256xf32>
      %b = math.log %x : tensor<256xf32>
      %q = tensor.extract %b[%i] : tensor<256xf32>
      return %p, %q : f32, f32
    }
    ```
  }];
  let options = [
    Option<"recompute", "recompute", "bool", "true",
           "Compute nearly free values again instead of keeping them alive">
  ];
  let dependentDialects = ["::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect"];
}

#endif // STOW_TRANSFORMS_ORDERPASSES_TD
