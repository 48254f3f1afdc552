//===- Attributes.cpp - Registers the dialect's attributes ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Dialect/Attributes.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace stow;

#define GET_ATTRDEF_CLASSES
#include "stow/Dialect/Attributes.cpp.inc"

void StowDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "stow/Dialect/Attributes.cpp.inc"
      >();
}
