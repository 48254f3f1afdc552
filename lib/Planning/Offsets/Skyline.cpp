//===- Skyline.cpp - A partial packing, built from below ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Skyline.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

using namespace stow::offsets;

Skyline::Skyline(llvm::ArrayRef<Item> input, Section numSections,
                 StepLimit &stepLimit)
    : numSections(numSections), inputIndex(input.size()),
      firstFrom(numSections + 1), rest(numSections),
      lastPlaced(numSections, noItem), stepLimit(stepLimit),
      firstMember(numSections + 1), crossing(numSections + 1),
      witness(numSections) {
  Bytes base = tooHigh;
  for (const Item &item : input) {
    base = std::min(base, item.minOffset);
    capacity = std::max(capacity, item.maxOffset + item.size);
  }
  floors.assign(numSections, base);

  std::iota(inputIndex.begin(), inputIndex.end(), 0);
  llvm::sort(inputIndex, [&](uint32_t a, uint32_t b) {
    return std::tie(input[a].lower, input[a].upper, input[a].size, a) <
           std::tie(input[b].lower, input[b].upper, input[b].size, b);
  });
  for (uint32_t index : inputIndex) {
    const Item &item = items.emplace_back(input[index]);
    isFree.push_back(item.alignment == 1 && item.minOffset == base &&
                     item.maxOffset + item.size == capacity);
    low.push_back(roundUp(item.minOffset, item.alignment));
    count(items.size() - 1, +1);
    ++firstFrom[item.lower + 1];
    for (Section section = item.lower; section < item.upper; ++section)
      ++firstMember[section];
  }
  landing = low;
  std::partial_sum(firstFrom.begin(), firstFrom.end(), firstFrom.begin());
  std::partial_sum(firstMember.begin(), firstMember.end(), firstMember.begin());
  members.resize(firstMember.back());
  for (auto [id, item] : llvm::enumerate(items))
    for (Section section = item.lower; section < item.upper; ++section)
      members[--firstMember[section]] = witness[section] = id;
  stepLimit.spend(5 * members.size() + 100 * items.size());
}

/// Adds the item to the waiting ones, or takes it away.
void Skyline::count(ItemId id, int sign) {
  auto [lower, upper] = rangeOf(id);
  Bytes size = sign * items[id].size;
  for (Section section = lower; section < upper; ++section)
    rest[section] += size;
  for (Section section = lower + 1; section < upper; ++section)
    crossing[section] += sign;
}

bool Skyline::isPromising() {
  for (auto [item, offset] : llvm::zip_equal(items, low))
    if (offset > item.maxOffset)
      return false;
  for (Section section = 0; section < numSections; ++section)
    if (!hasRoom(section))
      return false;
  return true;
}

/// The waiting items of a section form a stack, and one must be low enough to
/// be its bottom.
inline bool Skyline::hasRoom(Section section) {
  Bytes limit = capacity - rest[section];
  if (!rest[section] || low[witness[section]] <= limit)
    return true;
  if (ItemId nearby = witness[section - (section > 0)];
      low[nearby] <= limit && rangeOf(nearby).meets({section, section + 1})) {
    witness[section] = nearby;
    return true;
  }
  stepLimit.spend(itemsIn(section).size() / 2);
  for (ItemId id : itemsIn(section)) {
    if (low[id] <= limit) {
      witness[section] = id;
      return true;
    }
  }
  return false;
}

/// For each waiting item, takes in the nearest floor that holds it too high.
DeadEnd Skyline::explainLackOfRoom(Section section) const {
  Bytes limit = capacity - rest[section];
  Section left = section, right = section;
  while (left > 0 && floors[left] <= limit)
    --left;
  while (right + 1 < numSections && floors[right] <= limit)
    ++right;
  SectionRange reason = {section, section + 1};
  for (ItemId id : itemsIn(section)) {
    const Item &item = items[id];
    if (isPlaced(id) || item.minOffset > limit)
      continue;
    bool byLeft = item.lower <= left && floors[left] > limit;
    bool byRight = right < item.upper && floors[right] > limit;
    if (byLeft && (!byRight || section - left < right - section))
      reason.include({left, section});
    else if (byRight)
      reason.include({section, right + 1});
    else
      reason.include(rangeOf(id));
  }
  return {reason, section};
}

std::optional<DeadEnd> Skyline::raise(SectionRange range, Bytes level,
                                      bool isSolid) {
  std::fill_n(&floors[range.lower], range.upper - range.lower, level);
  SectionRange affected = range;
  ItemId stuck = noItem;
  auto lift = [&](ItemId id) {
    if (isPlaced(id))
      return;
    Bytes offset = roundUp(level, items[id].alignment);
    if (isSolid && landing[id] < offset)
      set(landing[id], offset);
    if (low[id] >= offset)
      return;
    set(low[id], offset);
    affected.include(rangeOf(id));
    if (offset > items[id].maxOffset)
      stuck = id;
  };
  llvm::for_each(itemsIn(range.lower), lift);
  for (ItemId id = firstFrom[range.lower + 1]; id < firstFrom[range.upper];
       ++id)
    lift(id);
  stepLimit.spend(3 * (trail.size() - moves.back().trailSize) +
                  3 * (range.upper - range.lower) +
                  itemsIn(range.lower).size() +
                  (affected.upper - affected.lower));

  for (Section section = affected.lower; section < affected.upper; ++section)
    if (!hasRoom(section))
      return explainLackOfRoom(section);
  if (stuck != noItem)
    return DeadEnd{range, std::max(range.lower, items[stuck].lower)};
  return std::nullopt;
}

std::optional<DeadEnd> Skyline::place(ItemId id) {
  SectionRange range = rangeOf(id);
  Bytes floor = floors[range.lower];
  moves.push_back({range, floor, id, std::exchange(lastPlaced[range.lower], id),
                   trail.size()});
  set(low[id], tooHigh);
  count(id, -1);
  return raise(range, floor + items[id].size, /*isSolid=*/true);
}

std::optional<DeadEnd> Skyline::waste(SectionRange range, Bytes level) {
  moves.push_back({range, floors[range.lower], noItem, lastPlaced[range.lower],
                   trail.size()});
  return raise(range, level, /*isSolid=*/false);
}

SectionRange Skyline::undo() {
  Move move = moves.back();
  moves.pop_back();
  for (; trail.size() > move.trailSize; trail.pop_back())
    *trail.back().first = trail.back().second;
  auto [lower, upper] = move.range;
  std::fill_n(&floors[lower], upper - lower, move.floor);
  lastPlaced[lower] = move.placedBefore;
  if (move.placed != noItem)
    count(move.placed, +1);
  return move.range;
}
