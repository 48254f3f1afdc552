//===- NpuOps.td - The ops of a made-up accelerator --------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NPUOPS_TD
#define NPUOPS_TD

include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "stow/Dialect/Interfaces.td"

def Npu_Dialect : Dialect {
  let name = "npu";
  let cppNamespace = "::npu";
  let summary = "An accelerator that computes in SRAM, and reaches DRAM by DMA";
}

def Npu_Tensor : 2DTensorOf<[F32]>;
def Npu_Buffer : MemRefRankOf<[F32], [2]>;
def Npu_Matrix : AnyTypeOf<[Npu_Tensor, Npu_Buffer]>;

/// Works on tensors or on buffers, and overwrites all of `out`.
class Npu_ComputeOp<string mnemonic, list<Trait> traits = []>
    : Op<Npu_Dialect, mnemonic, traits # [
        DestinationStyleOpInterface,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
        DeclareOpInterfaceMethods<Stow_CostOpInterface>]> {
  let results = (outs Optional<Npu_Tensor>:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getOutMutable(); }
  }];
  let extraClassDefinition = [{
    void $cppClass::getEffects(Effects &effects) { addEffects(*this, effects); }
  }];
}

def Npu_MatmulOp : Npu_ComputeOp<"matmul", [
    DeclareOpInterfaceMethods<Stow_MemoryNeedsOpInterface, [
      "getWorkspaceTypes", "setWorkspaces", "mayRunInPlace", "getTileMultiple"]>]> {
  let summary = "A matrix product, with an optional ReLU";
  let description = [{
    The unit sums eight rows at a time in `scratch`, which the planner adds.
  }];
  let arguments = (ins Npu_Matrix:$lhs, Npu_Matrix:$rhs, Npu_Matrix:$out,
                       Optional<Npu_Buffer>:$scratch, UnitAttr:$relu);
}

def Npu_AddOp : Npu_ComputeOp<"add"> {
  let summary = "An elementwise sum";
  let arguments = (ins Npu_Matrix:$lhs, Npu_Matrix:$rhs, Npu_Matrix:$out);
}

def Npu_ReluOp : Npu_ComputeOp<"relu"> {
  let summary = "Replaces negative elements by zero";
  let arguments = (ins Npu_Matrix:$input, Npu_Matrix:$out);
}

/// Starts a copy, which has finished once `npu.dma_wait` of its tag returns.
/// One that is not enabled moves nothing, and still has a tag.
class Npu_DmaOp<string mnemonic> : Op<Npu_Dialect, mnemonic> {
  let arguments = (ins Arg<Npu_Buffer, "", [MemRead]>:$source,
                       Arg<Npu_Buffer, "", [MemWrite]>:$target,
                       I1:$isEnabled);
  let results = (outs I32:$tag);
  let assemblyFormat = "$source `to` $target `if` $isEnabled attr-dict `:` type($source) `to` type($target)";
}

def Npu_DmaLoadOp : Npu_DmaOp<"dma_load"> {
  let summary = "Starts a copy from DRAM to SRAM";
}

def Npu_DmaStoreOp : Npu_DmaOp<"dma_store"> {
  let summary = "Starts a copy from SRAM to DRAM";
}

def Npu_DmaWaitOp : Op<Npu_Dialect, "dma_wait"> {
  let summary = "Waits for a copy";
  let arguments = (ins I32:$tag);
  let assemblyFormat = "$tag attr-dict";
}

#endif // NPUOPS_TD
