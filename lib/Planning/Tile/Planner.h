//===- Planner.h - Chooses the loops of a block -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_TILE_PLANNER_H
#define STOW_PLANNING_TILE_PLANNER_H

#include "Planning/Tile/Loop.h"

namespace stow::tile {

/// Why an op at the peak is not split, or not split further.
struct Limit {
  enum class Cause : uint8_t {
    /// It has effects, or the user has asked that it stay as it is.
    Barrier,
    NoAxis,
    /// Nearly all of the peak is tensors that other ops need whole.
    WholeTensors,
    ThinnestSlices,
    TooMuchWork
  };
  OpId op = 0;
  Cause cause = Cause::NoAxis;
  /// The bytes alive there, and those of them that are whole tensors or rings.
  int64_t bytes = 0, wholeBytes = 0;
};

struct Plan {
  std::vector<Loop> loops;
  int64_t peak = 0;
  /// Empty if the target is met.
  std::vector<Limit> limits;
};

/// The body of a loop may add this many times the share of work that its block
/// may. What all loops add is held to the block's share all the same.
inline constexpr double bodyWorkFactor = 1.5;

/// Finds the quickest loops that keep the live bytes within `target`, or else
/// those with the lowest peak. Halos and trips may add `extraWork` times the
/// graph's work. Time is linear in the number of ops.
Plan planLoops(const Graph &graph, int64_t target, double extraWork);

} // namespace stow::tile

#endif // STOW_PLANNING_TILE_PLANNER_H
