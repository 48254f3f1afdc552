//===- PartitionPasses.td - Partitioning and fusion --------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_PARTITIONPASSES_TD
#define STOW_TRANSFORMS_PARTITIONPASSES_TD

include "mlir/Pass/PassBase.td"

def PartitionPass : Pass<"stow-partition"> {
  let summary = "Group ops into stow.partition regions";
  let description = [{
    Unites ops along the values that connect them, in each block of each
    function, for as long as the graph of partitions stays acyclic, the limits
    hold and the peak of live bytes does not rise. Side effects, streams and
    values that regions capture count as dependences.

    By default the ops that join are those of fusion: elementwise ops,
    broadcasts, shuffles and casts, around at most one reduction, contraction or
    convolution. A broadcast or transpose with several readers is first copied
    for each of them.

    The merges are greedy, so the partitions cannot be merged further but need
    not be the fewest. `--remarks-filter=stow-partition` shows the merges that
    were declined for their bytes.

    For example, from

    ```mlir
    func.func @f(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
      %sum = arith.addf %a, %b : tensor<4xf32>
      %exp = math.exp %sum : tensor<4xf32>
      return %exp : tensor<4xf32>
    }
    ```

    `stow-opt --stow-partition` gives:

    ```mlir
    func.func @f(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
      %r = stow.partition(%a, %b) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> {
      ^bb0(%x: tensor<4xf32>, %y: tensor<4xf32>):
        %sum = arith.addf %x, %y : tensor<4xf32>
        %exp = math.exp %sum : tensor<4xf32>
        stow.yield %exp : tensor<4xf32>
      }
      return %r : tensor<4xf32>
    }
    ```
  }];
  let options = [
    ListOption<"ops", "ops", "std::string",
               "Op or dialect names that may join, in place of the ops of fusion">,
    Option<"mode", "mode", "::stow::PartitionMode",
           "::stow::PartitionMode::Regions", "What to make of the groups", [{
      ::llvm::cl::values(
          clEnumValN(::stow::PartitionMode::Regions, "regions",
                     "Acyclic stow.partition ops"),
          clEnumValN(::stow::PartitionMode::Components, "components",
                     "Connected components, convex or not, as labels"))
    }]>,
    Option<"maxOps", "max-ops", "unsigned", "0",
           "The most ops in a partition, or 0 for any number">,
    Option<"maxInputs", "max-inputs", "unsigned", "0",
           "The most inputs of a partition, or 0 for any number">,
    Option<"maxOutputs", "max-outputs", "unsigned", "0",
           "The most outputs of a partition, or 0 for any number">,
    ListOption<"results", "results", "unsigned",
               "Group only what feeds these results of each function">,
    Option<"keepPeak", "keep-peak", "bool", "true",
           "Decline merges that would raise the peak of live bytes">
  ];
  let dependentDialects = ["::stow::StowDialect"];
}

def FusePass : Pass<"stow-fuse"> {
  let summary = "Fuse the ops of each partition into loop nests";
  let description = [{
    Within each `stow.partition`, broadcasts, transposes and fills go into the
    indexing maps of their readers, and elementwise ops and casts join the loops
    of their readers, across reshapes.

    No arithmetic is repeated: an op is never fused into loops that would
    evaluate an element twice. An op that takes nothing in keeps its name. The
    results keep every bit.

    For example, from

    ```mlir
    func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {
      %r = stow.partition(%a) : (tensor<4xf32>) -> tensor<4xf32> {
      ^bb0(%x: tensor<4xf32>):
        %abs = math.absf %x : tensor<4xf32>
        %exp = math.exp %abs : tensor<4xf32>
        stow.yield %exp : tensor<4xf32>
      }
      return %r : tensor<4xf32>
    }
    ```

    `stow-opt --stow-fuse` gives:

    ```mlir
    %r = stow.partition(%a) : (tensor<4xf32>) -> tensor<4xf32> {
    ^bb0(%x: tensor<4xf32>):
      %e = tensor.empty() : tensor<4xf32>
      %y = linalg.generic {...} ins(%x : tensor<4xf32>) outs(%e : tensor<4xf32>) {
      ^bb0(%in: f32, %out: f32):
        %abs = math.absf %in : f32
        %exp = math.exp %abs : f32
        linalg.yield %exp : f32
      } -> tensor<4xf32>
      stow.yield %y : tensor<4xf32>
    }
    ```
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def OutlinePass : Pass<"stow-outline", "::mlir::ModuleOp"> {
  let summary = "Turn partitions into functions";
  let description = [{
    Replaces each `stow.partition` by a call of a private `func.func`.
    Partitions that differ only in their inputs and locations share a function.

    For example, from

    ```mlir
    func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {
      %r = stow.partition(%a) : (tensor<4xf32>) -> tensor<4xf32> {
      ^bb0(%x: tensor<4xf32>):
        %exp = math.exp %x : tensor<4xf32>
        stow.yield %exp : tensor<4xf32>
      }
      return %r : tensor<4xf32>
    }
    ```

    `stow-opt --stow-outline` gives:

    ```mlir
    func.func private @partition_0(%x: tensor<4xf32>) -> tensor<4xf32> {
      %exp = math.exp %x : tensor<4xf32>
      return %exp : tensor<4xf32>
    }
    func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {
      %r = call @partition_0(%a) : (tensor<4xf32>) -> tensor<4xf32>
      return %r : tensor<4xf32>
    }
    ```
  }];
  let dependentDialects = ["::mlir::func::FuncDialect"];
}

def DumpPartitionsPass : Pass<"stow-dump-partitions", "::mlir::ModuleOp"> {
  let summary = "Write the partitions as JSON or Graphviz";
  let description = [{
    Describes both `stow.partition` ops and labelled components, and leaves the
    program as it is.

    For example, from

    ```mlir
    func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {
      %r = stow.partition(%a) : (tensor<4xf32>) -> tensor<4xf32> {
      ^bb0(%x: tensor<4xf32>):
        %exp = math.exp %x : tensor<4xf32>
        stow.yield %exp : tensor<4xf32>
      }
      return %r : tensor<4xf32>
    }
    ```

    `stow-opt --stow-dump-partitions` prints:

    ```json
    {"functions": [
      {"name": "f",
       "partitions": [
         {"inputs": [0],
          "ops": [ {"name": "math.exp", ..., "operands": [0], "results": [1], ...} ],
          "outputs": [1]}
       ],
       "values": [ {"type": "tensor<4xf32>"}, {"type": "tensor<4xf32>"} ]}
    ]}
    ```
  }];
  let options = [
    Option<"format", "format", "::stow::PartitionFormat",
           "::stow::PartitionFormat::Json", "The language of the dump", [{
      ::llvm::cl::values(
          clEnumValN(::stow::PartitionFormat::Json, "json", "JSON"),
          clEnumValN(::stow::PartitionFormat::Dot, "dot", "Graphviz"))
    }]>,
    Option<"file", "file", "std::string", "\"-\"",
           "The file to write, or - for standard output">
  ];
}

#endif // STOW_TRANSFORMS_PARTITIONPASSES_TD
