//===- Skyline.h - A partial packing, built from below ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_SKYLINE_H
#define STOW_PLANNING_OFFSETS_SKYLINE_H

#include "Planning/Offsets/SkylineSearch.h"

namespace stow::offsets {

using ItemId = uint32_t;
constexpr ItemId noItem = ~ItemId(0);

struct SectionRange {
  Section lower = 0, upper = 0;

  bool meets(SectionRange other) const {
    return lower < other.upper && other.lower < upper;
  }
  void include(SectionRange other) {
    lower = std::min(lower, other.lower);
    upper = std::max(upper, other.upper);
  }
};

/// A dead end, found at `section`. It is one in every skyline that agrees with
/// this one on the sections of `reason`.
struct DeadEnd {
  SectionRange reason;
  Section section = 0;
};

/// The state of the exact search. Each section has a floor, below which nothing
/// more is placed. Moves raise a flat stretch of floor, and can be undone.
class Skyline {
public:
  Skyline(llvm::ArrayRef<Item> input, Section numSections,
          StepLimit &stepLimit);

  /// Whether the items might fit, before any move.
  bool isPromising();
  /// Puts the item on the floor.
  std::optional<DeadEnd> place(ItemId id);
  /// Leaves the sections empty up to `level`.
  std::optional<DeadEnd> waste(SectionRange range, Bytes level);
  /// Takes back the last move, and returns the sections that it touched.
  SectionRange undo();

  SectionRange rangeOf(ItemId id) const {
    return {items[id].lower, items[id].upper};
  }
  bool isPlaced(ItemId id) const { return low[id] == tooHigh; }
  /// The floor beyond the boundary below, or above, a section. Where no waiting
  /// item crosses the boundary, that is a wall of height `tooHigh`.
  Bytes floorBefore(Section section) const {
    return crossing[section] ? floors[section - 1] : tooHigh;
  }
  Bytes floorAfter(Section section) const {
    return crossing[section + 1] ? floors[section + 1] : tooHigh;
  }

  Section numSections;
  Bytes capacity = 0;

  /// By first section, with equal items next to each other.
  std::vector<Item> items;
  std::vector<uint32_t> inputIndex;
  /// For each section, the first item that starts there or later.
  std::vector<ItemId> firstFrom;
  /// Whether any offset that the capacity allows suits the item.
  std::vector<uint8_t> isFree;
  /// For a waiting item, its lowest offset above the floors.
  std::vector<Bytes> low;
  /// Where it would land if it fell through wasted space. For a placed item,
  /// that is its offset.
  std::vector<Bytes> landing;

  std::vector<Bytes> floors;
  /// The total size of the section's waiting items.
  std::vector<Bytes> rest;
  /// The item placed last among those that start in the section.
  std::vector<ItemId> lastPlaced;

private:
  struct Move {
    SectionRange range;
    Bytes floor;
    ItemId placed, placedBefore;
    size_t trailSize;
  };

  llvm::ArrayRef<ItemId> itemsIn(Section section) const {
    return {members.data() + firstMember[section],
            members.data() + firstMember[section + 1]};
  }
  void set(Bytes &slot, Bytes value) {
    trail.emplace_back(&slot, slot);
    slot = value;
  }
  void count(ItemId id, int sign);
  std::optional<DeadEnd> raise(SectionRange range, Bytes level, bool isSolid);
  bool hasRoom(Section section);
  DeadEnd explainLackOfRoom(Section section) const;

  StepLimit &stepLimit;
  std::vector<uint32_t> firstMember;
  std::vector<ItemId> members;
  /// How many waiting items cross the boundary below the section.
  std::vector<int32_t> crossing;
  /// The item that last showed that the section has room.
  std::vector<ItemId> witness;
  std::vector<Move> moves;
  std::vector<std::pair<Bytes *, Bytes>> trail;
};

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_SKYLINE_H
