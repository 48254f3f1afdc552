//===- Attributes.td - All attributes of the dialect -------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_ATTRIBUTES_TD
#define STOW_DIALECT_ATTRIBUTES_TD

include "stow/Dialect/LayoutAttr.td"
include "stow/Dialect/TargetAttrs.td"

#endif // STOW_DIALECT_ATTRIBUTES_TD
