//===- Planner.h - Chooses nests and homes ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_STREAM_PLANNER_H
#define STOW_PLANNING_STREAM_PLANNER_H

#include "Planning/Stream/NestSearch.h"

#include "llvm/ADT/Hashing.h"

namespace stow::stream {

/// A fixture, or a run of ops that share a nest.
struct Piece {
  OpId first = 0, root = 0;
  Nest nest;
  /// For each level, and each op of the run: the op's own number for the loop
  /// that is split, or -1.
  llvm::SmallVector<std::vector<int>, 0> loops;
  /// The fast bytes of the tensors that outlive it or come into it.
  int64_t restingBytes = 0;
};

struct Plan {
  /// Views and ops without tensors between them belong to none.
  std::vector<Piece> pieces;
  /// By buffer.
  std::vector<Home> homes;
  int64_t peak = 0;
  double seconds = 0;
  /// If the capacity was too small, the op that asked for the most.
  std::optional<OpId> largest;
};

/// The nests that have been found for runs of each shape. Models repeat their
/// blocks, and one is planned for several capacities.
using KnownNests = llvm::DenseMap<llvm::hash_code, Frontier>;

/// Finds the quickest way to run the graph within `capacity` fast bytes, or
/// else within as few as it can. Time is linear in the number of ops.
Plan planStreams(const Problem &problem, int64_t capacity, KnownNests &known);

} // namespace stow::stream

#endif // STOW_PLANNING_STREAM_PLANNER_H
