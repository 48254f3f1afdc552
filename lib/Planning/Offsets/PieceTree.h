//===- PieceTree.h - A k-d tree over the lifetimes of pieces ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_PIECETREE_H
#define STOW_PLANNING_OFFSETS_PIECETREE_H

#include "Planning/Offsets/Model.h"

namespace stow::offsets {

/// Groups pieces with similar lifetimes, so that a search can pass over whole
/// groups. It stands in for a conflict graph, and takes linear memory.
class PieceTree {
public:
  using NodeId = uint32_t;
  static constexpr NodeId root = 0;

  struct Node {
    /// The node's range of `entries`.
    uint32_t begin = 0, end = 0;
    NodeId parent = root;
    /// The other child follows this one. A leaf has `root` here.
    NodeId firstChild = root;
    Section minLower = ~0u, maxLower = 0, minUpper = ~0u, maxUpper = 0;

    bool isLeaf() const { return firstChild == root; }
  };

  struct Entry {
    Section lower, upper;
    PieceId piece;
  };

  /// Bounds on the clocks under a node.
  enum Bound { MinReady, MaxReady, MinDone, MaxDone, NumBounds };

  explicit PieceTree(const Model &model);

  Clock clock(NodeId node, Bound bound) const {
    return {clocks.data() + (size_t(node) * NumBounds + bound) * numStreams,
            numStreams};
  }

  const Model &model;
  std::vector<Node> nodes;
  std::vector<Entry> entries;
  /// For each piece, its place in `entries` and its leaf.
  std::vector<uint32_t> entryOf;
  std::vector<NodeId> leafOf;

private:
  void split(NodeId id, llvm::ArrayRef<uint32_t> homeStream);
  void boundClocks();

  size_t numStreams;
  std::vector<uint32_t> clocks;
};

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_PIECETREE_H
