//===- Attributes.h - All attributes of the dialect -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_ATTRIBUTES_H
#define STOW_DIALECT_ATTRIBUTES_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/TensorEncoding.h"
#include "stow/Dialect/LayoutAxis.h"
#include "stow/Dialect/StowDialect.h"

#define GET_ATTRDEF_CLASSES
#include "stow/Dialect/Attributes.h.inc"

#endif // STOW_DIALECT_ATTRIBUTES_H
