//===- Loop.h - Ops that run slice by slice ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_TILE_LOOP_H
#define STOW_PLANNING_TILE_LOOP_H

#include "Planning/Tile/Window.h"

namespace stow::tile {

/// An op that runs inside a loop.
struct Member {
  OpId op = 0;
  /// An index into the op's axes.
  unsigned axis = 0;
  /// It moves each time that its stage runs.
  Window window;
  unsigned stage = 0;
};

/// Members that run together: `count` times, on every `period`-th trip from
/// trip `delay` on.
struct Stage {
  int64_t count = 0, delay = 0, period = 1;
};

/// A rolling buffer, through which a value passes from one stage to later ones.
/// Position `p` lies at `p % size`.
struct Ring {
  ValueId value = 0;
  int64_t size = 0;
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
  /// Without rings there is one, which runs on every trip.
  llvm::SmallVector<Stage, 1> stages;
  llvm::SmallVector<Ring, 0> rings;
  llvm::SmallVector<Output, 2> outputs;
  /// Ops between the members that move behind the loop. The rest stay ahead.
  std::vector<OpId> deferred;
  int64_t trips = 0;
  /// The bytes alive while it runs, without its slices.
  int64_t wholeBytes = 0;
  /// If its body is to be tiled in turn, the bytes that the slices may take.
  std::optional<int64_t> bodyTarget;
};

/// One trip of a loop without rings, as a graph of its own.
Graph getBody(const Graph &graph, const Loop &loop);

/// What halos and trips add.
struct Overhead {
  double work = 0, seconds = 0;

  Overhead &operator+=(const Overhead &other) {
    work += other.work;
    seconds += other.seconds;
    return *this;
  }
  bool isBelow(const Overhead &most) const {
    return work < most.work && seconds < most.seconds;
  }
};

/// As `Op::work`, but to copy an element counts too, as half an operation.
double getWorkWithCopies(const Graph &graph, const model::Op &op);

Overhead getOverhead(const Graph &graph, const Loop &loop);

/// The bytes of `size` positions along a dimension of `value`.
inline int64_t getSliceBytes(const model::Value &value, unsigned dim,
                             int64_t size) {
  return value.bytes / value.shape[dim] * std::min(size, value.shape[dim]);
}

/// The dimension along which `axis` splits a result of its op.
inline unsigned getResultDim(const Graph &graph, const Axis &axis,
                             ValueId result) {
  const model::Op &op = graph.ops[*graph.values[result].producer];
  return axis.resultDims[result - op.results.front()];
}

} // namespace stow::tile

#endif // STOW_PLANNING_TILE_LOOP_H
