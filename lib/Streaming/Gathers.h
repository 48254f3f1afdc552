//===- Gathers.h - Fetches the rows that are named --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_STREAMING_GATHERS_H
#define STOW_STREAMING_GATHERS_H

#include "Streaming/Homes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace stow {

/// Moves each read of a table that is too large, or of which few rows are
/// needed, out of the body that holds it. It becomes a *gather*: an op that
/// only copies the rows which its inputs name.
void splitOffGathers(mlir::linalg::GenericOp op, Homes &homes,
                     int64_t mostBytes);

/// The use of a gather's table, or null for any other op.
mlir::OpOperand *getTable(mlir::Operation *op);

double countRows(mlir::Operation *gather, llvm::ArrayRef<int64_t> largestShape);

/// Replaces a gather with loops that fetch its rows.
void fetchRows(mlir::linalg::GenericOp gather);

void removeGatherMarks(mlir::Operation *root);

} // namespace stow

#endif // STOW_STREAMING_GATHERS_H
