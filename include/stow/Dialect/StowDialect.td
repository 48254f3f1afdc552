//===- StowDialect.td - The stow dialect -------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_STOWDIALECT_TD
#define STOW_DIALECT_STOWDIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Stow_Dialect : Dialect {
  let name = "stow";
  let cppNamespace = "::stow";
  let summary = "Ops and attributes that fit a tensor program into memory";
  let description = [{
    The dialect describes where data lives and how it moves. Computation stays
    in linalg or in the user's own dialect.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::tensor::TensorDialect"];

  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;

  let extraClassDeclaration = [{
  private:
    // Each family of ops registers itself from its own source file.
    void registerAttributes();
    void registerMemoryOps();
    void registerPartitionOps();
    void registerShuffleOps();
  }];
}

class Stow_Op<string mnemonic, list<Trait> traits = []>
    : Op<Stow_Dialect, mnemonic, traits>;

class Stow_Attr<string name, string keyword, list<Trait> traits = []>
    : AttrDef<Stow_Dialect, name, traits> {
  let mnemonic = keyword;
}

#endif // STOW_DIALECT_STOWDIALECT_TD
