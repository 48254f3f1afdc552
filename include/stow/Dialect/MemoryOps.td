//===- MemoryOps.td - Arenas, slots and events -------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_MEMORYOPS_TD
#define STOW_DIALECT_MEMORYOPS_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "stow/Dialect/StowDialect.td"

def Stow_TokenType : TypeDef<Stow_Dialect, "Token"> {
  let mnemonic = "token";
  let summary = "A point in a stream's work that others can wait for";
}

def Stow_Bytes : Type<
    And<[MemRefRankOf<[I8], [1]>.predicate, HasStaticShapePred,
         CPred<"::llvm::cast<::mlir::MemRefType>($_self).getLayout().isIdentity()">]>,
    "a static, contiguous memref of bytes", "::mlir::MemRefType">;

def Stow_ArenaOp : Stow_Op<"arena", [
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "One block of memory for a pool";
  let description = [{
    Yields uninitialized bytes that stay valid until the function returns.
    It stands in the function's entry block, and `alignment` is a power of two.

    The bytes come from the heap, or from the `memref.global` that `global`
    names.

    ```mlir
    %arena = stow.arena "device" alignment 64 : memref<4096xi8>
    ```
  }];
  let arguments = (ins StrAttr:$pool, I64Attr:$alignment,
                       OptionalAttr<FlatSymbolRefAttr>:$global);
  let results = (outs Res<Stow_Bytes, "", [MemAlloc<AutomaticAllocationScopeResource>]>:$result);
  let assemblyFormat = [{
    $pool `alignment` $alignment (`in` $global^)? attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Stow_SlotOp : Stow_Op<"slot", [AttrSizedOperandSegments]> {
  let summary = "A typed buffer at a constant offset in a block of bytes";
  let description = [{
    Stands for a fresh, uninitialized buffer at `offsets[0]` in `arena`, which
    is a `stow.arena`, a `stow.lane`, a `stow.borrow`, a function's argument, or
    a result that is lent until it is written.
    The buffer lies inside `arena` and has its memory space.

    A buffer of dynamic shape gives `bound`, the most bytes that it takes.

    A loop may still hold buffers from earlier trips when it comes back to the
    slot. The slot then lists them as `avoided`, has more offsets than that,
    and takes an offset into which none of them points.

    ```mlir
    %a = stow.slot %arena[64] : memref<4096xi8> to memref<8x4xf32>
    %b = stow.slot %arena[192](%n) bound 256 : memref<4096xi8> to memref<?xf32>
    %c = stow.slot %arena[512, 576] avoiding(%old : memref<16xf32>)
        : memref<4096xi8> to memref<16xf32>
    ```
  }];
  let arguments = (ins Stow_Bytes:$arena, DenseI64ArrayAttr:$offsets,
                       Variadic<Index>:$dynamicSizes,
                       OptionalAttr<I64Attr>:$bound,
                       Variadic<AnyRankedOrUnrankedMemRef>:$avoided);
  let results = (outs Res<AnyMemRef, "", [MemAlloc<AutomaticAllocationScopeResource>]>:$result);
  let assemblyFormat = [{
    $arena `` $offsets (`` `(` $dynamicSizes^ `)`)? (`bound` $bound^)?
    (`avoiding` `(` $avoided^ `:` type($avoided) `)`)?
    attr-dict `:` type($arena) `to` type($result)
  }];
  let extraClassDeclaration = [{
    /// The most bytes that the buffer takes.
    int64_t getByteSize();

    /// If the slot's offsets take turns from trip to trip of the `scf.for` that
    /// it stands in, their order: trip `t` takes entry `t % size`. A slot whose
    /// offset is always the same has one entry. Empty if only addresses tell.
    ::llvm::SmallVector<int64_t, 3> getTurns();
  }];
  let hasVerifier = 1;
}

def Stow_BorrowOp : Stow_Op<"borrow"> {
  let summary = "The bytes of a donated argument, for slots";
  let description = [{
    Yields bytes inside `buffer`, an argument marked `stow.donate`, from its
    first address that is a multiple of `alignment`. They end inside the buffer
    wherever that lies. The slots in them may be used only after the argument's
    last use.

    ```mlir
    %bytes = stow.borrow %input alignment 64 : memref<1024xf32> to memref<4033xi8>
    ```
  }];
  let arguments = (ins AnyStaticShapeMemRef:$buffer,
                       ConfinedAttr<I64Attr, [IntPowerOf2]>:$alignment);
  let results = (outs Res<Stow_Bytes, "", [MemAlloc<AutomaticAllocationScopeResource>]>:$result);
  let assemblyFormat = [{
    $buffer `alignment` $alignment attr-dict `:` type($buffer) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Stow_LaneOp : Stow_Op<"lane"> {
  let summary = "One parallel iteration's share of a block of bytes";
  let description = [{
    Stands directly in the body of a parallel loop. It cuts `lanes` into parts
    of the result's size, and yields the part that belongs to this iteration.
    `lanes` holds a part for every iteration that the loop can have.

    ```mlir
    scf.forall (%i) in (8) {
      %mine = stow.lane %all : memref<512xi8> to memref<64xi8>
    }
    ```
  }];
  let arguments = (ins Stow_Bytes:$lanes);
  let results = (outs Res<Stow_Bytes, "", [MemAlloc<AutomaticAllocationScopeResource>]>:$result);
  let assemblyFormat = "$lanes attr-dict `:` type($lanes) `to` type($result)";
  let hasVerifier = 1;
}

def Stow_SwapOpInterface : OpInterface<"SwapOpInterface"> {
  let cppNamespace = "::stow";
  let description = [{What `stow.swap_out` and `stow.swap_in` have in common.}];
  let methods = [
    InterfaceMethod<"The buffer that is read.",
      "::mlir::TypedValue<::mlir::MemRefType>", "getSource">,
    InterfaceMethod<"The buffer that is written.",
      "::mlir::TypedValue<::mlir::MemRefType>", "getTarget">,
    InterfaceMethod<"Whether anything is copied, or null for always.",
      "::mlir::Value", "getCondition">
  ];
  let extraClassDeclaration = [{
    ::mlir::Value getToken() { return getOperation()->getResult(0); }
    /// The `stow.wait` after which the copy has finished.
    ::mlir::Operation *getWait() { return *getToken().user_begin(); }
    /// The swap that `op` waits for, or null.
    static SwapOpInterface getAwaitedBy(::mlir::Operation *op);
  }];
}

class Stow_SwapOp<string mnemonic> : Stow_Op<mnemonic, [
    Stow_SwapOpInterface, AllShapesMatch<["source", "target"]>,
    AllElementTypesMatch<["source", "target"]>]> {
  let arguments = (ins Arg<AnyMemRef, "", [MemReadAt<0, FullEffect>]>:$source,
                       Arg<AnyMemRef, "", [MemWriteAt<0, FullEffect>]>:$target,
                       Optional<I1>:$condition);
  let results = (outs Stow_TokenType:$token);
  let assemblyFormat = [{
    $source `to` $target (`if` $condition^)? attr-dict
    `:` type($source) `to` type($target)
  }];
  let builders = [
    OpBuilder<(ins "::mlir::Type":$token, "::mlir::Value":$source,
                   "::mlir::Value":$target),
              [{ build($_builder, $_state, token, source, target, nullptr); }]>
  ];
  let hasVerifier = 1;
}

def Stow_SwapOutOp : Stow_SwapOp<"swap_out"> {
  let summary = "Start a copy to the host";
  let description = [{
    Starts to copy `source` to `target`, a buffer of the host pool, once all
    earlier ops of its stream have finished. Later ops run meanwhile. Copies of
    one direction run one at a time, in the order in which they start.

    The token has one use: a `stow.wait` later in the same block, on the same
    stream. Both buffers stay alive until then. In between, `source` may only
    be read, and `target` is not touched.

    If `condition` is given and false, nothing is copied. A loop that streams
    uses that to leave out the store before its first trip, and the fetch after
    its last.

    ```mlir
    %token = stow.swap_out %a to %host : memref<16xf32> to memref<16xf32>
    stow.wait %token
    ```
  }];
}

def Stow_SwapInOp : Stow_SwapOp<"swap_in"> {
  let summary = "Start a copy from the host";
  let description = [{
    Like `stow.swap_out`, but `source` is the buffer of the host pool.

    ```mlir
    %token = stow.swap_in %host to %b : memref<16xf32> to memref<16xf32>
    stow.wait %token
    ```
  }];
}

class Stow_TransferOp<string mnemonic> : Stow_Op<mnemonic, [
    Pure, DestinationStyleOpInterface,
    AllTypesMatch<["source", "dest", "result"]>]> {
  let arguments = (ins AnyRankedTensor:$source, AnyRankedTensor:$dest,
                       UnitAttr:$overlaps);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $source `into` $dest (`overlaps` $overlaps^)? attr-dict `:` type($result)
  }];
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }
  }];
}

def Stow_FetchOp : Stow_TransferOp<"fetch"> {
  let summary = "A copy of a tensor from slow memory";
  let description = [{
    The result equals `source`, and lies in the buffer of `dest`. `stow-fit`
    writes this op where it streams, and bufferizes it to a `stow.swap_in` and
    its wait. With `overlaps`, the copy runs one trip ahead of its loop.

    ```mlir
    %tile = stow.fetch %rows into %empty overlaps : tensor<8x256xf32>
    ```
  }];
}

def Stow_StoreOp : Stow_TransferOp<"store"> {
  let summary = "A copy of a tensor to slow memory";
  let description = [{
    Like `stow.fetch`, but it becomes a `stow.swap_out`. With `overlaps`, the
    copy runs one trip behind its loop.

    ```mlir
    %stored = stow.store %tile into %rows : tensor<8x256xf32>
    ```
  }];
}

def Stow_RecordOp : Stow_Op<"record", [MemoryEffects<[MemWrite]>]> {
  let summary = "An event on a stream";
  let description = [{
    The token is reached once every earlier op of this op's `stow.stream` has
    finished.

    ```mlir
    %event = stow.record {stow.stream = 1}
    ```
  }];
  let results = (outs Stow_TokenType:$token);
  let assemblyFormat = "attr-dict";
}

def Stow_WaitOp : Stow_Op<"wait", [MemoryEffects<[MemWrite]>]> {
  let summary = "A wait for a token";
  let description = [{
    No later op of this op's `stow.stream` starts before the token is reached:
    the event of a `stow.record`, or the end of a swap's copy.

    ```mlir
    stow.wait %event {stow.stream = 2}
    ```
  }];
  let arguments = (ins Stow_TokenType:$token);
  let assemblyFormat = "$token attr-dict";
}

#endif // STOW_DIALECT_MEMORYOPS_TD
