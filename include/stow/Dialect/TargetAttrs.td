//===- TargetAttrs.td - The machine's memory ---------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_TARGETATTRS_TD
#define STOW_DIALECT_TARGETATTRS_TD

include "stow/Dialect/StowDialect.td"

def Stow_PoolAttr : Stow_Attr<"Pool", "pool"> {
  let summary = "A memory that gets an arena of its own";
  let description = [{
    An allocation belongs to the pool that its `stow.pool` attribute names, or
    else to the first pool of its memory space.

    - `capacity` bounds the bytes that a public function takes from the pool.
    - `alignment` is a power of two. It replaces the pass's `alignment` option.
    - A buffer occupies its size plus `spare`, rounded up to `granule`.
    - `reserved` lists pairs of offsets, `begin, end`, that stay unused.

    ```mlir
    #stow.pool<name = "sram", space = 1, capacity = 262144, reserved = [0, 512]>
    ```
  }];
  let parameters = (ins
    "::mlir::StringAttr":$name,
    OptionalParameter<"::mlir::Attribute">:$space,
    OptionalParameter<"std::optional<int64_t>">:$capacity,
    OptionalParameter<"std::optional<int64_t>">:$alignment,
    DefaultValuedParameter<"int64_t", "1">:$granule,
    DefaultValuedParameter<"int64_t", "0">:$spare,
    OptionalParameter<"::mlir::DenseI64ArrayAttr">:$reserved
  );
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Stow_LinkAttr : Stow_Attr<"Link", "link"> {
  let summary = "The connection to the pool named `host`";
  let description = [{
    It carries one copy at a time each way. A copy takes `latency` seconds, plus
    its bytes divided by `to_host` or `from_host`, which are bytes per second.
    Each run of bytes that lie side by side on the host counts as `burst` bytes
    at least. These are the defaults:

    ```mlir
    #stow.link<to_host = 2.5e10, from_host = 2.5e10, latency = 1.0e-5, burst = 32>
    ```
  }];
  let parameters = (ins
    OptionalParameter<"::mlir::FloatAttr">:$to_host,
    OptionalParameter<"::mlir::FloatAttr">:$from_host,
    OptionalParameter<"::mlir::FloatAttr">:$latency,
    OptionalParameter<"std::optional<int64_t>">:$burst
  );
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Stow_TargetAttr : Stow_Attr<"Target", "target"> {
  let summary = "The machine that a module is planned for";
  let description = [{
    Set as `stow.target` on the module. Pool names are unique, and the
    `budget` option sets the capacity of the first pool.

    Swaps are timed by `link` and by two rates of the device: `flops`, its
    operations per second (2.0e13), and `bandwidth`, the bytes per second of its
    memory (1.0e12).

    ```mlir
    module attributes {stow.target = #stow.target<pools = [
      #stow.pool<name = "dram">,
      #stow.pool<name = "sram", space = 1, capacity = 262144>]>}
    ```
  }];
  let parameters = (ins
    "::mlir::ArrayAttr":$pools,
    OptionalParameter<"::stow::LinkAttr">:$link,
    OptionalParameter<"::mlir::FloatAttr">:$flops,
    OptionalParameter<"::mlir::FloatAttr">:$bandwidth
  );
  let builders = [AttrBuilder<(ins "::mlir::ArrayAttr":$pools), [{
    return $_get($_ctxt, pools, LinkAttr(), ::mlir::FloatAttr(),
                 ::mlir::FloatAttr());
  }]>];
  let extraClassDeclaration = [{
    static ::llvm::LogicalResult
    verify(::llvm::function_ref<::mlir::InFlightDiagnostic()> emitError,
           ::mlir::ArrayAttr pools);
  }];
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

#endif // STOW_DIALECT_TARGETATTRS_TD
