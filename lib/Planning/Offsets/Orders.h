//===- Orders.h - Orders in which to place blocks ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_ORDERS_H
#define STOW_PLANNING_OFFSETS_ORDERS_H

#include "Planning/Offsets/Model.h"

namespace stow::offsets {

/// What comes first. "Load" is the highest load during a block's life.
enum class Order : uint8_t {
  Duration,
  Area,
  Size,
  /// How many pieces are alive with the block's.
  Conflicts,
  ConflictsTimesSize,
  LoadThenDuration,
  LoadThenArea,
  /// SOMAS's order: the blocks that can share least with those alive at the
  /// first peak, then by size.
  PeakFirst,
};

/// Sorts the blocks of a model whose load does not overflow.
class BlockSorter {
public:
  explicit BlockSorter(const Model &model);

  std::vector<BlockId> sorted(Order order) const;

private:
  const Model &model;
  /// For each block.
  std::vector<Bytes> loads, sharedWithPeak;
  std::vector<int64_t> conflicts;
};

/// The blocks by ascending key, and then by number.
template <typename GetKey>
std::vector<BlockId> sortBlocks(const Model &model, GetKey getKey) {
  std::vector<std::pair<decltype(getKey(0)), BlockId>> keyed;
  keyed.reserve(model.blocks.size());
  for (BlockId id = 0; id < model.blocks.size(); ++id)
    keyed.emplace_back(getKey(id), id);
  std::sort(keyed.begin(), keyed.end());
  std::vector<BlockId> order;
  order.reserve(keyed.size());
  for (const auto &entry : keyed)
    order.push_back(entry.second);
  return order;
}

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_ORDERS_H
