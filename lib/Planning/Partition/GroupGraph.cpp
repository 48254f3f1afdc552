//===- GroupGraph.cpp - The current graph of groups -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Partition/GroupGraph.h"

#include "llvm/ADT/STLExtras.h"

using namespace stow::partition;

GroupGraph::GroupGraph(const Problem &problem)
    : groups(problem.ops.size()), sequence(problem.ops.size()),
      nodes(problem.ops.size()) {
  for (const Value &value : problem.values)
    if (value.producer != none)
      for (Read read : value.reads)
        edges.push_back(
            {value.producer, read.op, read.fuses ? Edge::Fusing : Edge::Whole});
  for (auto [from, to] : problem.orderings)
    edges.push_back({from, to, Edge::Ordering});
  llvm::sort(edges, [](Edge a, Edge b) {
    return std::tie(a.to, a.from, a.kind) < std::tie(b.to, b.from, b.kind);
  });

  for (OpId op = 0; op < nodes.size(); ++op)
    nodes[op].run = {op, op};
  for (auto [index, edge] : llvm::enumerate(edges)) {
    nodes[edge.from].edges[Forward].push_back(index);
    nodes[edge.to].edges[Backward].push_back(index);
  }
  numberSpanningForest();
}

/// Hangs each op under its deepest predecessor. Merges never remove a path, so
/// the forest proves in one step most of the long paths of a real program.
void GroupGraph::numberSpanningForest() {
  std::vector<OpId> parents(nodes.size(), none);
  std::vector<unsigned> depths(nodes.size());
  for (Edge edge : edges) {
    if (depths[edge.from] >= depths[edge.to]) {
      depths[edge.to] = depths[edge.from] + 1;
      parents[edge.to] = edge.from;
    }
  }
  for (OpId op = nodes.size(); op-- > 0;)
    if (parents[op] != none)
      nodes[parents[op]].descendants += nodes[op].descendants;

  std::vector<unsigned> nextChild(nodes.size());
  unsigned nextRoot = 0;
  for (auto [op, node] : llvm::enumerate(nodes)) {
    unsigned &next = parents[op] == none ? nextRoot : nextChild[parents[op]];
    node.preorder = next;
    next += node.descendants;
    nextChild[op] = node.preorder + 1;
  }
}

bool GroupGraph::isForestAncestor(OpId ancestor, OpId op) const {
  unsigned begin = nodes[ancestor].preorder, place = nodes[op].preorder;
  return begin <= place && place < begin + nodes[ancestor].descendants;
}

std::pair<unsigned, unsigned> GroupGraph::merge(unsigned first,
                                                unsigned second) {
  Run run = {nodes[first].run.first, nodes[second].run.last};
  auto [kept, gone] = groups.unite(first, second);
  nodes[kept].run = run;
  for (Direction direction : {Forward, Backward})
    nodes[kept].edges[direction].append(
        std::exchange(nodes[gone].edges[direction], {}));
  return {kept, gone};
}

DetourSearch::DetourSearch(GroupGraph &graph, Edge edge,
                           llvm::function_ref<size_t(unsigned)> costToMove)
    : graph(graph), costToMove(costToMove) {
  ++graph.searches;
  add(Forward, sides[Forward].start = edge.from);
  add(Backward, sides[Backward].start = edge.to);
}

void DetourSearch::add(Direction direction, OpId op) {
  unsigned group = graph.groups.find(op);
  graph.nodes[group].lastSearch[direction] = graph.searches;
  Side &side = sides[direction];
  side.groups.push_back(group);
  side.latest = op;
  side.steps += costToMove(group);
}

void DetourSearch::advance(Direction direction) {
  Side &side = sides[direction];
  const Side &opposite = sides[!direction];
  unsigned group = side.groups[side.group];
  auto &edges = graph.nodes[group].edges[direction];
  if (side.edge == edges.size()) {
    ++side.group;
    side.edge = 0;
    return;
  }

  Edge edge = graph.edges[edges[side.edge]];
  OpId op = direction == Forward ? edge.to : edge.from;
  unsigned reached = graph.groups.find(op);
  if (reached == group) {
    edges[side.edge] = edges.back();
    edges.pop_back();
    return;
  }
  ++side.edge;
  ++side.steps;
  if (side.group == 0 && reached == opposite.groups.front()) {
    directKinds |= 1U << edge.kind;
    return;
  }
  const uint64_t *lastSearch = graph.nodes[reached].lastSearch;
  if (lastSearch[direction] == graph.searches)
    return;

  auto leadsTo = [&](OpId goal) {
    return direction == Forward ? graph.isForestAncestor(op, goal)
                                : graph.isForestAncestor(goal, op);
  };
  if (lastSearch[!direction] == graph.searches || leadsTo(opposite.start) ||
      leadsTo(opposite.latest)) {
    detour = true;
    return;
  }
  unsigned rank = graph.sequence.rank(op);
  if ((rank < graph.sequence.rank(opposite.start)) == (direction == Forward))
    add(direction, op);
}
