//===- Range.h - What an integer may be -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_RANGES_RANGE_H
#define STOW_PLANNING_RANGES_RANGE_H

#include "llvm/ADT/DynamicAPInt.h"

namespace stow::ranges {

/// An integer that never overflows.
using Number = llvm::DynamicAPInt;

/// The numbers from `least` to `most`, both included.
struct Interval {
  Number least, most;

  bool contains(const Interval &other) const {
    return least <= other.least && other.most <= most;
  }
};

/// The values that an integer of `width` bits may have, read with and without a
/// sign.
struct Range {
  unsigned width = 0;
  Interval asSigned, asUnsigned;

  static Range getFull(unsigned width);
  /// What remains of `numbers` when they are cut to `width` bits.
  static Range wrap(unsigned width, const Interval &numbers);

  bool isConstant() const { return asSigned.least == asSigned.most; }
  bool contains(const Range &other) const {
    return asSigned.contains(other.asSigned) &&
           asUnsigned.contains(other.asUnsigned);
  }
  Range unite(const Range &other) const;
  Range intersect(const Range &other) const;
};

/// As in the `arith` dialect; `S` and `U` say how the operands are read.
enum class Operator : uint8_t {
  Add,
  Sub,
  Mul,
  DivS,
  DivU,
  FloorDivS,
  CeilDivS,
  CeilDivU,
  RemS,
  RemU,
  /// The remainder of `FloorDivS` by a positive divisor.
  Mod,
  MinS,
  MinU,
  MaxS,
  MaxU,
  And,
  Or,
  Xor,
  Shl,
  ShrS,
  ShrU,
};

/// The results of `Add`, `Sub` or `Mul` on numbers that never overflow.
Interval applyExactly(Operator op, const Interval &a, const Interval &b);

/// Holds every defined result. Overflow wraps round. A division by zero and a
/// shift by the width or more are undefined.
Range apply(Operator op, const Range &a, const Range &b);

} // namespace stow::ranges

#endif // STOW_PLANNING_RANGES_RANGE_H
