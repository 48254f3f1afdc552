//===- Interfaces.td - What Stowage asks of other ops ------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_INTERFACES_TD
#define STOW_DIALECT_INTERFACES_TD

include "mlir/IR/OpBase.td"

def Stow_MemoryNeedsOpInterface : OpInterface<"MemoryNeedsOpInterface"> {
  let cppNamespace = "::stow";
  let description = [{
    What an op needs of memory beyond its operands' types. It can be attached
    to any op as an external model.
  }];
  let methods = [
    InterfaceMethod<[{
        The types of the scratch buffers that the op still lacks. Each lives
        only while the op runs, in the first pool of its memory space.
      }],
      "::llvm::SmallVector<::mlir::MemRefType>", "getWorkspaceTypes", (ins),
      [{}], [{ return {}; }]>,
    InterfaceMethod<[{
        Hands the op one buffer for each of its workspace types, usually as
        further operands. `getWorkspaceTypes` is empty afterwards.
      }],
      "void", "setWorkspaces", (ins "::mlir::ValueRange":$workspaces),
      [{}], [{ assert(workspaces.empty() && "the op must take its workspaces"); }]>,
    InterfaceMethod<[{
        The power of two to which the buffer behind `operand` must be aligned.
      }],
      "int64_t", "getOperandAlignment", (ins "::mlir::OpOperand &":$operand),
      [{}], [{ return 1; }]>,
    InterfaceMethod<[{
        Whether the op may write a result over an input that it walks in step.
      }],
      "bool", "mayRunInPlace", (ins), [{}], [{ return true; }]>,
    InterfaceMethod<[{
        The number of which a tile's extent in this loop must be a multiple.
      }],
      "int64_t", "getTileMultiple", (ins "unsigned":$loop),
      [{}], [{ return 1; }]>
  ];
}

def Stow_CostOpInterface : OpInterface<"CostOpInterface"> {
  let cppNamespace = "::stow";
  let description = [{
    How long an op takes, for hiding swaps behind it. It replaces the roofline
    estimate, and can be attached to any op as an external model.
  }];
  let methods = [
    InterfaceMethod<[{
        The seconds of one run on buffers, with all that its regions and callee
        do. `target` is null if the module has none.
      }],
      "double", "getSeconds", (ins "::stow::TargetAttr":$target)>
  ];
}

#endif // STOW_DIALECT_INTERFACES_TD
