//===- EventGraph.h - Which events come before which ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_VERIFY_EVENTGRAPH_H
#define STOW_VERIFY_EVENTGRAPH_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace stow::verify {

/// The events of one imagined run, each with those that it waits for.
class EventGraph {
public:
  /// Event 0 stands for "none".
  using Event = unsigned;
  /// Numbers whoever runs events one after another; 0 is nobody.
  using Actor = unsigned;

  EventGraph() : events(1), scopes{{0, ~0u}}, openScopes{0} {}

  /// An event that happens only if the open scopes run. It must wait for its
  /// actor's previous event.
  Event add(Actor actor, llvm::ArrayRef<Event> waitsFor);
  /// An event that stands for whichever of the two happen.
  Event join(Event a, Event b);
  Actor getActor(Event event) const { return events[event].actor; }

  /// Events between these two calls may be skipped together.
  void openScope();
  void closeScope();

  /// Whether `first` has finished before `second` starts, whenever both run.
  bool precedes(Event first, Event second);

private:
  struct Node {
    Actor actor = 0;
    unsigned scope = 0;
    llvm::SmallVector<Event, 2> waitsFor;
    unsigned visitedBy = 0;
  };
  struct Scope {
    Event first, last;
  };
  /// `later` is known to follow `earlier`, outside all scopes.
  struct Proof {
    Event earlier = 0, later = 0;
  };

  std::vector<Node> events;
  std::vector<Scope> scopes;
  llvm::SmallVector<unsigned> openScopes;
  llvm::DenseMap<std::pair<Actor, Actor>, Proof> proofs;
  unsigned numSearches = 0;
};

} // namespace stow::verify

#endif // STOW_VERIFY_EVENTGRAPH_H
