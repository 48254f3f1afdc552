//===- LayoutAttr.td - The layout attribute ----------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_LAYOUTATTR_TD
#define STOW_DIALECT_LAYOUTATTR_TD

include "mlir/IR/TensorEncoding.td"
include "stow/Dialect/StowDialect.td"

def Stow_LayoutAttr : Stow_Attr<"Layout", "layout",
    [DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let summary = "Physical axes as pieces of named logical axes";
  let description = [{
    Each axis is a capital letter, optionally divided by a stride and taken
    modulo an extent, or `1` for a filler. The pieces of a letter must cover
    it exactly once. The usual layouts have names.

    ```mlir
    #stow.layout<nchw4>
    #stow.layout<N, C/32, H, W, C/4%8, C%4>
    tensor<1x8x28x28x4xi8, #stow.layout<nchw4>>
    ```

    The assembly format of an op that holds a layout must use `qualified`.
  }];
  let parameters = (ins ArrayRefParameter<"::stow::LayoutAxis">:$axes);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The layout called `name`, in either case, or null.
    static LayoutAttr lookup(::mlir::MLIRContext *context,
                             ::llvm::StringRef name);

    /// The layout's name, or an empty string if it has none.
    ::llvm::StringRef getShorthand() const;
  }];
}

#endif // STOW_DIALECT_LAYOUTATTR_TD
