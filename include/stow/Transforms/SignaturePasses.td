//===- SignaturePasses.td - Passes on an entry point -------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_SIGNATUREPASSES_TD
#define STOW_TRANSFORMS_SIGNATUREPASSES_TD

include "mlir/Pass/PassBase.td"

def DeclareArguments : Pass<"stow-declare-arguments", "::mlir::ModuleOp"> {
  let summary = "Pin, bound or alias the arguments of the entry point";
  let description = [{
    Changes the signature of `@main`, or else of the first public function, so
    that nobody has to edit a model's IR. Each item of an option starts with an
    argument's number. `?` in place of an extent leaves that dimension as it is.

    A pinned argument is cast back to its old type. `stow-lower-tosa` and
    `stow-refine-shapes` then carry its extents through the body.

    For example, from

    ```mlir
    func.func @f(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
      return %x : tensor<?x?xf32>
    }
    ```

    `stow-opt --stow-declare-arguments="shape=0:2x? bound=0:?x128"` gives:

    ```mlir
    func.func @f(%x: tensor<2x?xf32> {stow.bound = [2, 128]}) -> tensor<?x?xf32> {
      %y = tensor.cast %x : tensor<2x?xf32> to tensor<?x?xf32>
      return %y : tensor<?x?xf32>
    }
    ```
  }];
  let options = [
    ListOption<"shape", "shape", "std::string",
               "Fixed extents of arguments, such as 0:1x49x10">,
    ListOption<"bound", "bound", "std::string",
               "The largest extents of arguments, such as 0:1x128">,
    ListOption<"alias", "alias", "std::string",
               "Arguments, each with the result that updates it: 1:0">
  ];
}

def RefineShapes : Pass<"stow-refine-shapes", "::mlir::ModuleOp"> {
  let summary = "Carry static extents through ops on tensors, up to the results";
  let description = [{
    Applies upstream's canonicalization of shapes, and none of its folds on
    floats or quantized numbers, some of which change values. The results of a
    function that nothing in the module calls take the refined types. Cases in
    the arithmetic on sizes that the arguments' bounds rule out are dropped.

    A check of sizes that is then sure to fail is an error. The others that need
    only the arguments' sizes move to the start, where they end no tiled loop.

    For example, from

    ```mlir
    func.func @f(%x: tensor<4xf32>) -> tensor<?xf32> {
      %c0 = arith.constant 0 : index
      %open = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
      %n = tensor.dim %open, %c0 : tensor<?xf32>
      %empty = tensor.empty(%n) : tensor<?xf32>
      %y = linalg.exp ins(%open : tensor<?xf32>) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
      return %y : tensor<?xf32>
    }
    ```

    `stow-opt --stow-refine-shapes` gives:

    ```mlir
    func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %empty = tensor.empty() : tensor<4xf32>
      %y = linalg.exp ins(%x : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```
  }];
}

def SplitChecks : Pass<"stow-split-checks", "::mlir::ModuleOp"> {
  let summary = "Take the checks of an input's values out of a linalg.generic";
  let description = [{
    torch-mlir checks each index inside the op that looks it up. That op then has
    a side effect, so it cannot be split, and its whole table must be fetched.
    This pass gives the checks an op of their own, which hands the checked input
    on. It applies where all checks of an op read one input and nothing else.

    For example, from

    ```mlir
    func.func @f(%ids: tensor<2xindex>, %table: tensor<9xf32>) -> tensor<2xf32> {
      %c9 = arith.constant 9 : index
      %empty = tensor.empty() : tensor<2xf32>
      %rows = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
                              iterator_types = ["parallel"]}
          ins(%ids : tensor<2xindex>) outs(%empty : tensor<2xf32>) {
      ^bb0(%id: index, %out: f32):
        %ok = arith.cmpi ult, %id, %c9 : index
        cf.assert %ok, "no such row"
        %row = tensor.extract %table[%id] : tensor<9xf32>
        linalg.yield %row : f32
      } -> tensor<2xf32>
      return %rows : tensor<2xf32>
    }
    ```

    `stow-opt --stow-split-checks` gives:

    ```mlir
    %checked = linalg.generic {...} ins(%ids : tensor<2xindex>) outs(...) {
      ...
      cf.assert %ok, "no such row"
      linalg.yield %id : index
    } -> tensor<2xindex>
    %rows = linalg.generic {...} ins(%checked : tensor<2xindex>) outs(...) {
    ^bb0(%in: index, %out: f32):
      %row = tensor.extract %table[%in] : tensor<9xf32>
    ```
  }];
}

#endif // STOW_TRANSFORMS_SIGNATUREPASSES_TD
