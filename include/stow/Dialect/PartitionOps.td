//===- PartitionOps.td - Groups of ops ---------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_PARTITIONOPS_TD
#define STOW_DIALECT_PARTITIONOPS_TD

include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "stow/Dialect/StowDialect.td"

def Stow_PartitionOp : Stow_Op<"partition", [
    AffineScope, IsolatedFromAbove, RecursiveMemoryEffects,
    RecursivelySpeculatable,
    SingleBlockImplicitTerminator<"YieldOp">,
    DeclareOpInterfaceMethods<RegionBranchOpInterface,
        ["getEntrySuccessorOperands", "getRegionInvocationBounds"]>]> {
  let summary = "A group of ops with explicit inputs and outputs";
  let description = [{
    Runs its body once, with the inputs as the body's arguments, and returns
    what the body yields. The body sees no other value, so it can be fused,
    outlined or handed to an accelerator as it stands.

    ```mlir
    %0 = stow.partition(%a, %b) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> {
    ^bb0(%x: tensor<4xf32>, %y: tensor<4xf32>):
      %sum = arith.addf %x, %y : tensor<4xf32>
      %exp = math.exp %sum : tensor<4xf32>
      stow.yield %exp : tensor<4xf32>
    }
    ```

    The body's arguments have the types of the inputs, and the yielded values
    have the types of the outputs.
  }];

  let arguments = (ins Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$bodyRegion);

  let assemblyFormat = [{
    `(` $inputs `)` attr-dict `:` functional-type($inputs, $outputs) $bodyRegion
  }];
}

def Stow_YieldOp : Stow_Op<"yield", [
    HasParent<"PartitionOp">, Pure, ReturnLike, Terminator]> {
  let summary = "Gives a partition its outputs";

  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ /* No values. */ }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // STOW_DIALECT_PARTITIONOPS_TD
