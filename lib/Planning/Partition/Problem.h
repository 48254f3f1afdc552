//===- Problem.h - A graph of ops to group ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_PARTITION_PROBLEM_H
#define STOW_PLANNING_PARTITION_PROBLEM_H

#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <vector>

namespace stow::partition {

/// An op's place in the given order, in which every dependence points forward.
using OpId = unsigned;
inline constexpr unsigned none = ~0U;

struct Op {
  /// Whether the op may be in a partition at all.
  bool joins = false;
  /// Whether it counts against `Limits::anchors`.
  bool anchor = false;
  /// Bytes that are alive only while it runs.
  int64_t scratch = 0;
  /// A buffer that it uses and, if no later op does, writes its result over.
  unsigned overwrites = none;
};

struct Read {
  OpId op;
  /// Whether the reader and the producer, once in one partition, run as one
  /// loop nest. All inputs and outputs of a nest are alive together, and a
  /// buffer that never leaves it takes no bytes.
  bool fuses = false;
};

/// Values connect ops, and are the inputs and outputs of partitions. A value
/// that nothing reads is an output.
struct Value {
  OpId producer = none;
  llvm::SmallVector<Read, 2> reads;
};

/// Memory that is alive from the first of `ops` to whichever runs last. The
/// ops ascend, and all depend on the first.
struct Buffer {
  int64_t bytes = 0;
  llvm::SmallVector<OpId, 2> ops;
};

/// The most that one partition may have.
struct Limits {
  unsigned ops = none;
  unsigned inputs = none;
  unsigned outputs = none;
  unsigned anchors = none;
};

struct Problem {
  std::vector<Op> ops;
  std::vector<Value> values;
  std::vector<Buffer> buffers;
  /// Pairs that must keep their order, though no value connects them.
  std::vector<std::pair<OpId, OpId>> orderings;
  Limits limits;
};

/// A merge that only the peak of live bytes stood in the way of.
struct DeclinedMerge {
  OpId producer, reader;
  /// The bytes that would have been alive at once.
  int64_t raisedPeak;
};

struct Solution {
  /// A valid order of all ops, in which each partition is one unbroken run.
  std::vector<OpId> order;
  /// Each op's partition, or `none`. Partitions are numbered along `order`.
  std::vector<unsigned> partitionOf;
  /// The most bytes alive at once in that order.
  int64_t peak = 0;
  std::vector<DeclinedMerge> declined;
  /// Whether the step limit ended a search, so that a legal merge may remain.
  bool hitStepLimit = false;
};

} // namespace stow::partition

#endif // STOW_PLANNING_PARTITION_PROBLEM_H
