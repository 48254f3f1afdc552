//===- MissingData.h - Reads of bytes that hold no data -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_VERIFY_MISSINGDATA_H
#define STOW_VERIFY_MISSINGDATA_H

#include "Verify/Program.h"

namespace stow::verify {

struct ReadWithoutData {
  enum class Cause : uint8_t {
    /// No path writes the buffer, or it is a copy of such a buffer.
    NeverWritten,
    /// Some path does not write it, or swaps fill only a part.
    MaybeUnwritten,
    /// It is on the host, and a change to its copy was dropped.
    NotWrittenBack,
  };

  mlir::Operation *op;
  mlir::Value buffer;
  Cause cause;
  /// The swap that should have brought the data, or the write that is lost; or
  /// null.
  mlir::Operation *culprit = nullptr;
};

/// In a `stow.reads_marked` function, each op but one that overwrites a buffer
/// needs it written on every path, and each change to a fetched copy must go
/// back.
///
/// Other plans may be written by hand, and get the benefit of the doubt. There,
/// a buffer holds data once any path has written a part of it, since a loop may
/// fill it piece by piece; only a swap that fills it whole must be on every
/// path. A fetched copy may serve as scratch.
llvm::SmallVector<ReadWithoutData>
findReadsWithoutData(const Program &program, const Function &function);

} // namespace stow::verify

#endif // STOW_VERIFY_MISSINGDATA_H
