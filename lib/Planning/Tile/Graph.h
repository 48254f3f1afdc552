//===- Graph.h - The ops of one block, as tiling sees them ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_TILE_GRAPH_H
#define STOW_PLANNING_TILE_GRAPH_H

#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace stow::tile {

using OpId = int;
using ValueId = int;

/// Which part of an operand's dimension `dim` an op reads to compute its
/// positions [a, b]: from `a * stride + offset`, up to but not including
/// `b * stride + offset + span`, both divided by `divisor` without remainder.
/// What falls outside the operand is padding.
struct Access {
  unsigned dim = 0;
  int64_t stride = 1, offset = 0, span = 1, divisor = 1;
  /// The operand is spread out to every `divisor`-th position, so a remainder
  /// rounds up.
  bool isSpread = false;

  bool isIdentity() const {
    return stride == 1 && offset == 0 && span == 1 && divisor == 1;
  }
};

/// A direction in which an op's positions are independent of each other.
struct Axis {
  /// The op's own number for it.
  unsigned loop = 0;
  int64_t extent = 1;
  /// The extent is a guess, so only slices of one position are sure to fit.
  bool isDynamic = false;
  /// Its positions are neighbours in memory, so thin slices run slowly.
  bool isInnermost = false;
  /// A slice's extent must be a multiple of this.
  int64_t multiple = 1;
  llvm::SmallVector<unsigned, 1> resultDims;
  /// By use. An operand without an access is read whole by every slice.
  llvm::SmallVector<std::optional<Access>, 3> accesses;
};

struct Value {
  llvm::SmallVector<int64_t, 4> shape;
  int64_t bytes = 0;
  /// Equal for values of one type.
  const void *type = nullptr;
  /// The value of which it is a view, or itself.
  ValueId buffer = 0;
  /// None for what comes from outside the block or takes no memory.
  std::optional<OpId> producer;
  /// Its buffer is the user's, and no loop may write over it.
  bool isProtected = false;
};

struct Use {
  ValueId value = 0;
  /// A result of the same size may take its place, if it dies here.
  bool mayOverwrite = false;
};

struct Op {
  llvm::SmallVector<Use, 3> uses;
  llvm::SmallVector<ValueId, 1> results;
  llvm::SmallVector<Axis, 0> axes;
  /// Scalar operations.
  double work = 0;
  /// Bytes that it takes only while it runs.
  int64_t scratch = 0;
  /// Its result lies in the buffer of its first use.
  bool isView = false;
  /// Nothing may move across it.
  bool isBarrier = false;
};

/// The ops stand in the order in which they run.
struct Graph {
  std::vector<Op> ops;
  std::vector<Value> values;
  /// Whether a loop may write an output over an input that dies in it.
  bool reusesInputs = true;
};

} // namespace stow::tile

#endif // STOW_PLANNING_TILE_GRAPH_H
