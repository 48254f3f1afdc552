//===- LayoutAxis.h - One physical axis of a layout -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_LAYOUTAXIS_H
#define STOW_DIALECT_LAYOUTAXIS_H

#include "llvm/ADT/Hashing.h"

#include <cstdint>

namespace stow {

/// A physical axis, which holds `(index / stride) % extent` of a logical one.
struct LayoutAxis {
  /// The logical axis, 'A' to 'Z', or '1' for a filler of extent one.
  char name = '1';
  int64_t stride = 1;
  /// Zero for the outermost piece, whose extent the tensor gives.
  int64_t extent = 1;

  bool isFiller() const { return name == '1'; }
  bool isOpen() const { return extent == 0; }

  friend bool operator==(const LayoutAxis &a, const LayoutAxis &b) {
    return a.name == b.name && a.stride == b.stride && a.extent == b.extent;
  }
  // NOLINTNEXTLINE(readability-identifier-naming)
  friend llvm::hash_code hash_value(const LayoutAxis &axis) {
    return llvm::hash_combine(axis.name, axis.stride, axis.extent);
  }
};

} // namespace stow

#endif // STOW_DIALECT_LAYOUTAXIS_H
