//===- FitPasses.td - Meets a budget -----------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_FITPASSES_TD
#define STOW_TRANSFORMS_FITPASSES_TD

include "stow/Transforms/BudgetOptions.td"

def BoundaryPass : Pass<"stow-boundary", "::mlir::ModuleOp"> {
  let summary = "Write down what crosses a function's boundary, and where it lives";
  let description = [{
    Turns `host=` into `stow.pool = "host"` on the arguments and results of
    public functions, and on constant globals. The passes after it read those
    attributes, whether it or the user wrote them.

    A result can move to the host only if it is a new buffer, as every tensor
    result is. For a memref that is known once the function is bufferized, so
    `stow-fit` and `stow-insert-swaps` take `host=` too. They also mark the
    globals that tensor constants become.

    It also prepares state and calls. Tensor globals become `memref.global`s.
    The load and the store of state that can be updated in place are marked
    `stow.state`. A private function's dynamic arguments get the largest extents
    that its callers are proved to pass, as `stow.passed_bound`.

    For example, from

    ```mlir
    func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = math.exp %x : tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```

    `stow-opt --stow-boundary=host=arguments` gives:

    ```mlir
    func.func @f(%x: tensor<4xf32> {stow.pool = "host"}) -> tensor<4xf32> {
      %y = math.exp %x : tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```
  }];
  let options = [hostOption];
}

def Fit : Pass<"stow-fit", "::mlir::ModuleOp"> {
  let summary = "Fuse, order, tile, stream, bufferize and swap to meet a budget";
  let description = [{
    The one loop over decisions on tensors. It carries out each set of
    decisions on a copy of the module, a *trial*, plans its offsets as
    `stow-plan-memory` will, and keeps the quickest trial that fits. A program
    that fits is neither tiled nor recomputed. Without a budget it aims for the
    lowest peak. It inlines private calls where that makes the plan smaller.

    Under a budget, if anything lives in the host pool, it also tries to
    *stream*: ops then run in nests of loops that fetch and store slices of host
    tensors. For that, `stow-lower-elementwise` and `stow-boundary` should come
    first. `skip=tile` keeps whole buffers.

    If nothing fits, the error names the cause and the least budget that works.
    `--remarks-filter=stow` shows each trial, and `--debug-only=stow-fit` follows
    the search.

    For example, from

    ```mlir
    func.func @f(%x: tensor<64x64xf32>, %w: tensor<64x4xf32>) -> tensor<64x4xf32> {
      %zero = arith.constant dense<0.0> : tensor<64x4xf32>
      %a = math.exp %x : tensor<64x64xf32>
      %b = linalg.matmul ins(%a, %w : tensor<64x64xf32>, tensor<64x4xf32>)
          outs(%zero : tensor<64x4xf32>) -> tensor<64x4xf32>
      return %b : tensor<64x4xf32>
    }
    ```

    `stow-opt --stow-fit=budget=12KiB` gives this, where only half of `%a` exists at a time:

    ```mlir
    func.func @f(%x: memref<64x64xf32>, %w: memref<64x4xf32>) -> memref<64x4xf32> {
      ...
      scf.for %i = %c0 to %c2 step %c1 {
        ...
        %a = memref.alloc() {alignment = 64 : i64} : memref<32x64xf32>
        linalg.generic {...} ins(%rows : memref<32x64xf32, ...>) outs(%a : memref<32x64xf32>) {
          ...
        }
        ...
        linalg.matmul ins(%a, %w : memref<32x64xf32>, memref<64x4xf32>) outs(...)
        ...
      }
      return %b : memref<64x4xf32>
    }
    ```
  }];
  let options = plannerOptions # [
    hostOption,
    reportOption,
    ListOption<"skip", "skip", "std::string",
               "Stages to leave out: partition, fuse, lower-tensors, schedule, "
               "recompute, tile, insert-swaps">,
    Option<"swaps", "swaps", "std::string", [{""}],
           "Further options of stow-insert-swaps, in braces">,
    Option<"gpu", "gpu", "bool", "false",
           "Run stow-prepare-gpu after bufferization">
  ];
}

def MeasureStage : Pass<"stow-measure-stage", "::mlir::ModuleOp"> {
  let summary = "Note for the report what the module takes before a stage";
  let description = [{
    Bufferizes and plans a copy of the module, and leaves the module as it is.
    The next report of the same pass manager gets a row for `stage`, with the
    bytes that it saved.

    For example, from

    ```mlir
    func.func @f(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
      %a = stow.shuffle %x permute [1, 0] : tensor<4x8xf32> -> tensor<8x4xf32>
      %b = math.exp %a : tensor<8x4xf32>
      %c = stow.shuffle %b permute [1, 0] : tensor<8x4xf32> -> tensor<4x8xf32>
      return %c : tensor<4x8xf32>
    }
    ```

    `stow-opt --stow-measure-stage=stage=shuffles --stow-canonicalize --stow-bufferize --stow-plan-memory=report=-` prints:

    ```text
    stages of @f in device
      no reuse: 256 bytes
      plan-memory: 256 bytes, saves 0
      shuffles: 128 bytes, saves 128
    ```
  }];
  let options = plannerOptions # [
    Option<"stage", "stage", "std::string", [{""}], "The name of the row">
  ];
}

#endif // STOW_TRANSFORMS_FITPASSES_TD
