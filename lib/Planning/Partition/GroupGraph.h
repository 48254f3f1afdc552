//===- GroupGraph.h - The current graph of groups ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_PARTITION_GROUPGRAPH_H
#define STOW_PLANNING_PARTITION_GROUPGRAPH_H

#include "Planning/Partition/DisjointSets.h"
#include "Planning/Partition/OpSequence.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace stow::partition {

struct Edge {
  enum Kind : uint8_t {
    Ordering,
    /// A read of a value that exists whole.
    Whole,
    Fusing,
    /// A fusing read whose fusion would raise the peak.
    Costly
  };
  OpId from, to;
  Kind kind;
};

enum Direction : uint8_t { Forward, Backward };

/// The dependences between groups of ops. Each group is named by its leader,
/// and is one run of a sequence that is always in topological order.
class GroupGraph {
public:
  explicit GroupGraph(const Problem &problem);

  /// Unites two groups whose runs are neighbours, the first before the second.
  /// Returns the leader that stays, then the other.
  std::pair<unsigned, unsigned> merge(unsigned first, unsigned second);

  Run getRun(unsigned group) const { return nodes[group].run; }

  /// Sorted by `to`.
  std::vector<Edge> edges;
  DisjointSets groups;
  OpSequence sequence;

private:
  friend class DetourSearch;

  void numberSpanningForest();
  bool isForestAncestor(OpId ancestor, OpId op) const;

  struct Node {
    Run run;
    /// By direction. Edges within the group are dropped when they are met.
    llvm::SmallVector<unsigned, 2> edges[2];
    uint64_t lastSearch[2] = {0, 0};
    /// The op's preorder number in the forest, and the size of its subtree.
    unsigned preorder = 0, descendants = 1;
  };
  std::vector<Node> nodes;
  uint64_t searches = 0;
};

/// Looks for a path between the groups at the ends of an edge that leads
/// through a third group, and would become a cycle if the two merged.
///
/// It searches from both ends, among the groups that lie between them. One
/// finished side proves that there is no detour, and has found the groups that
/// must make way for the merge, so the cheaper side decides the cost.
class DetourSearch {
public:
  /// `costToMove` gives the further steps to count for each group found.
  DetourSearch(GroupGraph &graph, Edge edge,
               llvm::function_ref<size_t(unsigned)> costToMove);

  /// Follows one more edge on a side that has not finished.
  void advance(Direction direction);

  bool foundDetour() const { return detour; }
  bool isFinished(Direction direction) const {
    return sides[direction].group == sides[direction].groups.size();
  }
  int64_t getSteps(Direction direction) const { return sides[direction].steps; }

  /// The groups found on a side, without the one that it started from.
  llvm::ArrayRef<unsigned> getFound(Direction direction) const {
    return llvm::ArrayRef(sides[direction].groups).drop_front();
  }
  /// Whether such an edge joins the two ends. Known once a side has finished.
  bool hasDirectEdge(Edge::Kind kind) const { return directKinds >> kind & 1; }

private:
  struct Side {
    llvm::SmallVector<unsigned, 8> groups;
    /// The next edge to follow.
    unsigned group = 0, edge = 0;
    OpId start, latest;
    int64_t steps = 0;
  };

  void add(Direction direction, OpId op);

  GroupGraph &graph;
  llvm::function_ref<size_t(unsigned)> costToMove;
  Side sides[2];
  unsigned directKinds = 0;
  bool detour = false;
};

} // namespace stow::partition

#endif // STOW_PLANNING_PARTITION_GROUPGRAPH_H
