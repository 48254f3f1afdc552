//===- Coverage.h - The bytes that placed buffers cover ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_COVERAGE_H
#define STOW_PLANNING_OFFSETS_COVERAGE_H

#include "llvm/ADT/ArrayRef.h"

namespace stow::offsets {

/// The addresses [begin, end) over the time [lower, upper).
struct Rectangle {
  int64_t lower = 0, upper = 0;
  uint64_t begin = 0, end = 0;
};

struct Coverage {
  int64_t time = 0;
  uint64_t bytes = 0;
};

/// The first time at which most addresses are covered. An address that several
/// rectangles cover counts once.
Coverage findPeakCoverage(llvm::ArrayRef<Rectangle> rectangles);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_COVERAGE_H
