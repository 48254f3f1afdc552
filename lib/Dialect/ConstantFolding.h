//===- ConstantFolding.h - Shuffles and casts of constants ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_CONSTANTFOLDING_H
#define STOW_DIALECT_CONSTANTFOLDING_H

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Operation.h"

namespace stow {

/// Says whether several constants in the module hold a resource.
using IsSharedResource =
    llvm::function_ref<bool(mlir::DenseResourceElementsAttr)>;

/// Whether the elements of `constant` can be rewritten without the old ones
/// staying in the module, once one op is its only reader. Without `isShared`,
/// a resource counts as shared unless the module defines just one function.
bool isReplaceable(mlir::Value constant, mlir::Attribute value,
                   IsSharedResource isShared);

/// The result of a shuffle or cast whose source is `value`, or null if that is
/// no constant or the module would grow.
mlir::Attribute foldConstant(mlir::Operation *op, mlir::Attribute value,
                             IsSharedResource isShared = nullptr);

} // namespace stow

#endif // STOW_DIALECT_CONSTANTFOLDING_H
