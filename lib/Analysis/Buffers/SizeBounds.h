//===- SizeBounds.h - Upper bounds on dynamic extents -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_BUFFERS_SIZEBOUNDS_H
#define STOW_ANALYSIS_BUFFERS_SIZEBOUNDS_H

#include "Analysis/Buffers/Extents.h"

namespace stow {

/// Bounds that follow from `stow.bound` attributes and the program's
/// arithmetic. A proved bound holds with indices of 32 bits and of 64.
class SizeBounds {
public:
  explicit SizeBounds(const Timeline &timeline);

  /// The largest shape of a ranked buffer; dynamic where there is no bound.
  /// Whoever relies on an extent that is not proved has to check it.
  llvm::SmallVector<int64_t> getLargestShape(mlir::Value buffer) const;
  /// Likewise, but dynamic where there is no proof.
  llvm::SmallVector<int64_t> getProvedShape(mlir::Value buffer) const;

  /// The most iterations that a loop is proved to have.
  std::optional<int64_t> getLargestTripCount(mlir::Operation *loop) const;

private:
  Extents proved, estimated;
};

} // namespace stow

#endif // STOW_ANALYSIS_BUFFERS_SIZEBOUNDS_H
