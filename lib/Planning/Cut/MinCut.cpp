//===- MinCut.cpp - Best subset under any-of costs ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Cut/MinCut.h"

#include <algorithm>

using namespace stow;

static constexpr int64_t unlimited = int64_t(1) << 62;

// The chosen items are those on the sink's side of the cut.
MinCut::MinCut(unsigned itemCount)
    : itemCount(itemCount), source(itemCount), sink(itemCount + 1),
      outgoing(itemCount + 2) {}

unsigned MinCut::addNode() {
  outgoing.emplace_back();
  return outgoing.size() - 1;
}

void MinCut::addEdge(unsigned from, unsigned to, int64_t capacity) {
  outgoing[from].push_back(edges.size());
  edges.push_back({to, capacity});
  outgoing[to].push_back(edges.size());
  edges.push_back({from, 0});
}

void MinCut::payIfAnyChosen(llvm::ArrayRef<unsigned> items, int64_t cost) {
  unsigned any = addNode();
  addEdge(source, any, cost);
  for (unsigned item : items)
    addEdge(any, item, unlimited);
}

void MinCut::payIfAnyLeft(llvm::ArrayRef<unsigned> items, int64_t cost) {
  unsigned any = addNode();
  addEdge(any, sink, cost);
  for (unsigned item : items)
    addEdge(item, any, unlimited);
}

/// Returns whether the source still reaches the sink.
bool MinCut::measureDistances() {
  distance.assign(outgoing.size(), -1);
  distance[sink] = 0;
  std::vector<unsigned> queue{sink};
  for (size_t next = 0; next < queue.size(); ++next) {
    for (unsigned edge : outgoing[queue[next]]) {
      unsigned neighbour = edges[edge].target;
      if (edges[edge ^ 1].capacity > 0 && distance[neighbour] < 0) {
        distance[neighbour] = distance[queue[next]] + 1;
        queue.push_back(neighbour);
      }
    }
  }
  return distance[source] >= 0;
}

void MinCut::pushBlockingFlow() {
  std::vector<unsigned> tried(outgoing.size()), path;
  while (true) {
    unsigned node = path.empty() ? source : edges[path.back()].target;
    if (node == sink) {
      auto narrowest = std::min_element(
          path.begin(), path.end(), [&](unsigned a, unsigned b) {
            return edges[a].capacity < edges[b].capacity;
          });
      int64_t flow = edges[*narrowest].capacity;
      for (unsigned edge : path) {
        edges[edge].capacity -= flow;
        edges[edge ^ 1].capacity += flow;
      }
      path.erase(narrowest, path.end());
    } else if (tried[node] < outgoing[node].size()) {
      unsigned edge = outgoing[node][tried[node]];
      if (edges[edge].capacity > 0 &&
          distance[edges[edge].target] == distance[node] - 1)
        path.push_back(edge);
      else
        ++tried[node];
    } else if (path.empty()) {
      return;
    } else {
      distance[node] = -1;
      path.pop_back();
    }
  }
}

std::vector<unsigned> MinCut::solve() {
  while (measureDistances())
    pushBlockingFlow();
  std::vector<unsigned> chosen;
  for (unsigned item = 0; item < itemCount; ++item)
    if (distance[item] >= 0)
      chosen.push_back(item);
  return chosen;
}
