//===- Graph.h - The tensors and ops of one block ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_MODEL_GRAPH_H
#define STOW_PLANNING_MODEL_GRAPH_H

#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>
#include <vector>

/// What ordering, recomputation and tiling know of a block. `BlockGraph` builds
/// it from the IR.
namespace stow::model {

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

/// A direction along which an op can be run slice by slice.
struct Axis {
  /// The op's own number for it.
  unsigned loop = 0;
  int64_t extent = 1;
  /// The extent is only a bound or a guess. Every access is the identity, and
  /// the last slice is as short as it has to be.
  bool isDynamic = false;
  /// Its positions are neighbours in memory, so thin slices run slowly.
  bool isInnermost = false;
  /// A slice's extent must be a multiple of this.
  int64_t multiple = 1;
  llvm::SmallVector<unsigned, 1> resultDims;
  /// By use. An operand without an access is read whole by every slice.
  llvm::SmallVector<std::optional<Access>, 3> accesses;
  /// Each slice adds to the whole of the results, so there are no `resultDims`.
  /// An op lists its sums outermost first. To keep their order, one may be
  /// split only once those before it are down to single positions.
  bool isSum = false;
  /// Equal for axes that shared tensors connect, or -1.
  int family = -1;
};

/// Whose buffer a tensor lies in.
enum class Owner : uint8_t {
  /// It has none that the block knows: a scalar, an empty tensor, or a value
  /// from an outer block.
  None,
  /// A constant, or an argument that must not be written.
  ReadOnly,
  /// Written only by ops that name it as their destination.
  Other,
  /// An argument of the function that is marked `stow.donate`.
  Donated,
  /// A buffer that a later value has to end up in: what a loop carries, an
  /// argument with `stow.alias`, or state.
  Tied,
  /// A new buffer.
  Block
};

/// What it takes to compute a value again.
struct Derivation {
  llvm::SmallVector<ValueId, 4> reads;
  double work = 0, seconds = 0;
  /// It can be computed without its op's other results.
  bool standsAlone = true;
};

struct Value {
  /// A dynamic extent has its bound, or else a nominal number of positions.
  llvm::SmallVector<int64_t, 4> shape;
  /// At its largest.
  int64_t bytes = 0;
  /// Equal for values of one type, whose dynamic extents are equal too.
  const void *type = nullptr;
  /// The value of which it is a view, or itself.
  ValueId buffer = 0;
  /// None for what comes from outside the block, and for constants.
  std::optional<OpId> producer;
  /// It is an empty tensor of this block.
  bool isEmpty = false;
  /// None if it cannot be computed again.
  std::optional<Derivation> derivation;

  // The rest holds for a buffer, with all its views.
  Owner owner = Owner::Block;
  /// The ops that need its contents, ascending.
  llvm::SmallVector<OpId, 2> readers;
  /// The buffers that its producer may write over if they die there, best
  /// first, and the one that it does write over in the given order.
  llvm::SmallVector<ValueId, 2> overwritable;
  std::optional<ValueId> overwrites;
  /// It lies in a buffer from outside the block, and so takes no bytes.
  bool isBorrowed = false;
  /// It is computed inside a larger tensor.
  bool isEmbedded = false;
  /// It has aliases that are not followed here.
  bool escapes = false;
  /// Its buffer is the user's, and no loop may write over it.
  bool isProtected = false;

  /// What it adds to the block's load.
  int64_t getOwnBytes() const {
    return producer && owner != Owner::None && !isBorrowed ? bytes : 0;
  }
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
  /// Its arithmetic in scalar operations, which limits what may be repeated.
  double work = 0;
  /// Its price.
  double seconds = 0;
  /// Bytes that it takes only while it runs.
  int64_t scratch = 0;
  /// Its result lies in the buffer of its first use.
  bool isView = false;
  /// It copies its operands to places in its result, and reads no padding.
  bool isAssembly = false;
  /// If it has sums, the use to which its first result adds. The others follow.
  unsigned firstAccumulator = 0;
  /// Nothing may move across it.
  bool isBarrier = false;
  /// It has neither effects nor regions.
  bool isPure = false;
  /// The ops that its effects have to follow.
  llvm::SmallVector<OpId, 0> predecessors;
  /// The bytes alive while it runs, in the given order.
  int64_t load = 0;
};

/// The ops stand in the order in which they run.
struct Graph {
  std::vector<Op> ops;
  std::vector<Value> values;
  /// Whether a loop may write an output over an input that dies in it.
  bool reusesInputs = true;
  double secondsPerOperation = 0, secondsPerByte = 0;
  /// The share of the largest donated argument's bytes to count on once that is
  /// dead.
  double donatedShare = 0;
};

} // namespace stow::model

#endif // STOW_PLANNING_MODEL_GRAPH_H
