//===- Recompute.h - Drops tensors and makes them again ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SCHEDULING_RECOMPUTE_H
#define STOW_SCHEDULING_RECOMPUTE_H

#include "Analysis/Tensors/TensorLoad.h"

namespace stow {

struct RecomputeGoal {
  /// The live bytes to stay within, or else as few as can be had.
  std::optional<int64_t> bytes;
  /// Otherwise only cheap ops are repeated, and little of them.
  bool repeatsAny = false;
  /// Larger tensors with short lives are left to the tiler, and count for this.
  std::optional<int64_t> sliceBytes;

  bool operator<(const RecomputeGoal &other) const {
    return std::tie(bytes, repeatsAny, sliceBytes) <
           std::tie(other.bytes, other.repeatsAny, other.sliceBytes);
  }
};

/// Drops tensors between two of their uses and computes them again, to lower
/// the `TensorLoad` of `block`. Returns whether it did. Tensors must not share
/// memory with buffers that are written. Each op that repeats another gets the
/// next number from `numMarks` on as its `stow.recomputed`.
bool recomputeValues(mlir::Block &block, RecomputeGoal goal,
                     TensorContext &context, int64_t &numMarks);

} // namespace stow

#endif // STOW_SCHEDULING_RECOMPUTE_H
