//===- Problem.h - A block with a slow memory -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_STREAM_PROBLEM_H
#define STOW_PLANNING_STREAM_PROBLEM_H

#include "Planning/Model/Graph.h"
#include "Planning/Swap/Link.h"

#include "llvm/ADT/DenseMap.h"

/// Ops compute only on fast memory, which is small. They run in nests of loops
/// that fetch slices of slow tensors, and store slices of slow results.
namespace stow::stream {

using model::OpId;
using model::ValueId;

enum class Home : uint8_t { Either, Fast, Slow };

/// An op that stands between nests: it has effects or blocks of its own, or
/// updates a part of a tensor.
struct Fixture {
  /// By use: where the operand has to be.
  llvm::SmallVector<Home, 4> needs;
  /// The use whose home its result shares, unless that has one of its own.
  std::optional<unsigned> follows;
  /// Its blocks are streamed in turn, with the bytes that are left.
  bool hasBlocks = false;
};

struct Problem {
  const model::Graph &graph;
  swaps::Link link;
  int64_t alignment = 1;
  /// Whether copies may run beside ops.
  bool mayOverlap = true;
  /// Slow memory is scarce too, so a temporary goes there only if it must.
  bool sparesSlow = false;
  /// By buffer. The planner chooses for those that may be in either memory.
  std::vector<Home> homes{};
  llvm::DenseMap<OpId, Fixture> fixtures{};
  /// By op and use: an operand of which the op fetches just the rows that it
  /// names, and how many those are.
  llvm::DenseMap<std::pair<OpId, unsigned>, double> gathers{};
};

/// One loop of a nest. Each stands inside the one before.
struct Level {
  /// The loop ends with the op that stands this far before the nest's last.
  int distance = 0;
  /// An index into that op's axes, and the size of its slices.
  unsigned axis = 0;
  int64_t size = 0;
};

struct Nest {
  llvm::SmallVector<Level, 4> levels;
  /// A slow operand is fetched as soon as its slice is down to this size.
  /// Otherwise it is fetched in the last loop that splits it.
  int64_t heldBytes = 0;
  /// The innermost fetches run a trip ahead, into a second buffer.
  bool fetchesAhead = false;
  /// The innermost stores run a trip behind, from a second buffer.
  bool storesBehind = false;

  /// The fast bytes that it adds, with its fast results.
  int64_t peak = 0;
  double seconds = 0;
};

} // namespace stow::stream

#endif // STOW_PLANNING_STREAM_PROBLEM_H
