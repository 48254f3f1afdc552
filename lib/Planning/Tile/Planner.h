//===- Planner.h - Chooses the ops that run slice by slice ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_TILE_PLANNER_H
#define STOW_PLANNING_TILE_PLANNER_H

#include "Planning/Tile/Window.h"

namespace stow::tile {

/// An op that runs inside a loop.
struct Member {
  OpId op = 0;
  /// An index into the op's axes.
  unsigned axis = 0;
  Window window;
};

/// A member's result that is needed whole after the loop.
struct Output {
  ValueId value = 0;
  /// An input that dies in the loop, and whose slices the output replaces.
  std::optional<ValueId> overwrites;
};

/// One loop, which stands where its last member stood.
struct Loop {
  /// In the order in which they run.
  std::vector<Member> members;
  llvm::SmallVector<Output, 2> outputs;
  /// Ops between the members that move behind the loop. The rest stay ahead.
  std::vector<OpId> deferred;
  int64_t trips = 0;
  /// The bytes alive while it runs, without its slices.
  int64_t wholeBytes = 0;
};

struct Plan {
  std::vector<Loop> loops;
  int64_t peak = 0;
};

/// Finds the quickest loops that keep the live bytes within `target`, or else
/// those with the lowest peak. Halos and trips may add `extraWork` times the
/// graph's work. Time is linear in the number of ops.
Plan planLoops(const Graph &graph, int64_t target, double extraWork);

} // namespace stow::tile

#endif // STOW_PLANNING_TILE_PLANNER_H
