//===- Extents.h - Reads integers and shapes as expressions -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_BUFFERS_EXTENTS_H
#define STOW_ANALYSIS_BUFFERS_EXTENTS_H

#include "Analysis/Buffers/Timeline.h"

namespace stow {

/// The largest values that one reading of a function allows.
struct Extents {
  /// For each buffer or tensor of dynamic shape; dynamic without a bound.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<int64_t>> shapes;
  /// For each loop that has a bound on its iterations.
  llvm::DenseMap<mlir::Operation *, int64_t> tripCounts;
};

/// What holds in every run, if an index has `indexWidth` bits.
Extents proveExtents(const Timeline &timeline, unsigned indexWidth);

/// What holds if no index overflows, slices lie inside their sources, and ops
/// tell the truth through upstream's interfaces for ranges and bounds.
Extents estimateExtents(const Timeline &timeline);

/// The `stow.bound` of an allocation or a function's argument, or else the
/// argument's `stow.passed_bound`, or null.
mlir::ArrayAttr getDeclaredBound(mlir::Value buffer);

} // namespace stow

#endif // STOW_ANALYSIS_BUFFERS_EXTENTS_H
