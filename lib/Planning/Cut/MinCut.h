//===- MinCut.h - Best subset under any-of costs ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_CUT_MINCUT_H
#define STOW_PLANNING_CUT_MINCUT_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>
#include <vector>

namespace stow {

/// Chooses a subset of items, where each cost is paid if any of some items is
/// chosen, or if any of them is not. That is a minimum cut, found with Dinic's
/// algorithm.
class MinCut {
public:
  explicit MinCut(unsigned itemCount);

  /// All costs together must stay below 2^62.
  void payIfAnyChosen(llvm::ArrayRef<unsigned> items, int64_t cost);
  void payIfAnyLeft(llvm::ArrayRef<unsigned> items, int64_t cost);

  /// The smallest of the cheapest subsets, in ascending order. It is empty
  /// unless it is cheaper than the empty one.
  std::vector<unsigned> solve();

private:
  /// Edges come in pairs, so `index ^ 1` is the reverse.
  struct Edge {
    unsigned target;
    int64_t capacity;
  };

  unsigned addNode();
  void addEdge(unsigned from, unsigned to, int64_t capacity);
  bool measureDistances();
  void pushBlockingFlow();

  unsigned itemCount, source, sink;
  std::vector<Edge> edges;
  std::vector<std::vector<unsigned>> outgoing;
  /// The fewest unsaturated edges from each node to the sink, or -1.
  std::vector<int> distance;
};

} // namespace stow

#endif // STOW_PLANNING_CUT_MINCUT_H
