//===- Group.h - The bytes of a tiled run -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_TILE_GROUP_H
#define STOW_PLANNING_TILE_GROUP_H

#include "Planning/Tile/Cascade.h"

namespace stow::tile {

/// Turns a run of ops into ops ahead of a loop, the loop, and ops behind it.
/// The same values are alive at both ends of the run as before, so that runs
/// can be judged one by one.
class Group {
public:
  Group(const Graph &graph, const model::Loads &loads)
      : split(graph), graph(graph), loads(loads), meter(graph),
        cascade(graph, loads, split) {}

  /// As `Split::start`.
  void start(OpId root, unsigned axis, int maxLength, Split::Joining joining);

  struct Fit {
    /// Of the root's slices. Zero stands for a cascade.
    int64_t size = 0;
    int64_t peak = 0;
    Overhead added;
  };

  /// The cheapest slices with which the run stays within `target` bytes and
  /// adds less than `most`.
  std::optional<Fit> fit(int64_t target, Overhead most);

  /// The thinnest slices that add less than `share` of the members' work, if
  /// the rest of the run leaves them any room. The peak is that of this rest.
  std::optional<Fit> fitAroundBody(int64_t target, double share);

  /// The loop for the run as it is now, or null if it cannot have such slices.
  const Loop *getLoop(int64_t size);

  Split split;

private:
  bool isMember(std::optional<OpId> op) const;
  const Member &getProducer(ValueId value) const;
  void arrange();
  bool mayFit(int64_t target);
  void numberMembers();
  bool applySlicing(Split::Slicing &slicing);
  bool applyCascade();
  bool isReadInStep(ValueId input, ValueId output) const;
  bool isReadBehind(ValueId buffer) const;
  bool placeOutputs();
  int64_t measureSlices();
  Fit measure(int64_t size);

  const Graph &graph;
  const model::Loads &loads;
  model::LoadMeter meter;
  Cascade cascade;

  Loop loop;
  /// From the root backwards: each op's place among the loop's members, or -1.
  std::vector<int> places;
  /// The inputs that nothing needs after the loop.
  llvm::SmallVector<ValueId> dyingInputs;
  /// The peak of the run's ops outside the loop.
  int64_t peakOutside = 0;
  int64_t bytesAtEntry = 0, wrappedBytes = 0;
  model::LoadMeter::Borrowers borrowersAtEntry;
};

} // namespace stow::tile

#endif // STOW_PLANNING_TILE_GROUP_H
