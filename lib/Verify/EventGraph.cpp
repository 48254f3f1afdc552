//===- EventGraph.cpp - Which events come before which --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verify/EventGraph.h"

using namespace stow::verify;

EventGraph::Event EventGraph::add(Actor actor, llvm::ArrayRef<Event> waitsFor) {
  events.push_back(
      {actor, openScopes.back(), llvm::SmallVector<Event, 2>(waitsFor)});
  return events.size() - 1;
}

EventGraph::Event EventGraph::join(Event a, Event b) {
  if (!a || !b || a == b)
    return a ? a : b;
  events.push_back({0, 0, {a, b}});
  return events.size() - 1;
}

void EventGraph::openScope() {
  openScopes.push_back(scopes.size());
  scopes.push_back({Event(events.size()), ~0u});
}

void EventGraph::closeScope() {
  scopes[openScopes.pop_back_val()].last = events.size() - 1;
}

bool EventGraph::precedes(Event first, Event second) {
  Actor source = events[first].actor, target = events[second].actor;
  if (source == target)
    return first <= second;
  Proof &proof = proofs[{source, target}];
  if (first <= proof.earlier && proof.later <= second)
    return true;

  auto surelyRuns = [&](const Node &node) {
    Scope scope = scopes[node.scope];
    return (scope.first <= first && first <= scope.last) ||
           (scope.first <= second && second <= scope.last);
  };
  ++numSearches;
  llvm::SmallVector<Event> queue = {second};
  for (size_t next = 0; next < queue.size(); ++next)
    for (Event event : events[queue[next]].waitsFor) {
      Node &node = events[event];
      if (event < first || node.visitedBy == numSearches || !surelyRuns(node))
        continue;
      if (node.actor == source) {
        if (events[first].scope == 0 && events[second].scope == 0)
          proof = {event, second};
        return true;
      }
      node.visitedBy = numSearches;
      queue.push_back(event);
    }
  return false;
}
