//===- PickUnused.h - Picks a buffer that no value points into --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ALLOCATION_PICKUNUSED_H
#define STOW_ALLOCATION_PICKUNUSED_H

#include "mlir/IR/Builders.h"

namespace stow {

/// Builds the index of a buffer into which none of the memrefs `avoided`
/// points. The buffers start at `addresses`, do not overlap, and outnumber the
/// avoided values.
mlir::Value pickUnused(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::ValueRange addresses, mlir::ValueRange avoided);

} // namespace stow

#endif // STOW_ALLOCATION_PICKUNUSED_H
