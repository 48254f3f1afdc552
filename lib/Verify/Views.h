//===- Views.h - Which bytes of a buffer a view covers --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_VERIFY_VIEWS_H
#define STOW_VERIFY_VIEWS_H

#include "mlir/IR/ValueRange.h"

namespace stow::verify {

/// Bytes counted from the first element of the buffer that is viewed.
struct ByteRange {
  int64_t begin, end;
  /// The view has all of these bytes, and not only some.
  bool isExact;
};

/// Nothing if constants do not tell. Constant `indices` narrow the range to one
/// element.
std::optional<ByteRange> getByteRange(mlir::Value view,
                                      mlir::ValueRange indices = {});

/// Whether the view is known to cover all of the buffer that it views.
bool isWholeView(mlir::Value view);

/// Whether the view is known not to reach beyond the buffer that it views.
bool staysInside(mlir::Value view);

/// Whether two views of one buffer are proved to share no byte. Without
/// `inOneTrip`, a value that both name may have changed in between, so only
/// constants are trusted.
bool areApart(mlir::Value a, mlir::Value b, bool inOneTrip);

} // namespace stow::verify

#endif // STOW_VERIFY_VIEWS_H
