//===- Occupancy.h - Where placed blocks leave room -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_OCCUPANCY_H
#define STOW_PLANNING_OFFSETS_OCCUPANCY_H

#include "Planning/Offsets/PieceTree.h"
#include "Planning/Offsets/StepLimit.h"

namespace stow::offsets {

/// A packing under construction, which knows every kind of conflict. It starts
/// with the fixed blocks in place.
class Occupancy {
public:
  Occupancy(const PieceTree &tree, StepLimit &stepLimit);

  void place(BlockId id, Bytes offset);

  /// The ascending, disjoint ranges of offsets at which the block would hit a
  /// placed one. Only those that end above `from` are sure to be listed.
  llvm::ArrayRef<AddressRange> blockedOffsets(BlockId id, Bytes from);

  /// The lowest offset from `from` on at which the block fits, or `tooHigh`.
  Bytes lowestFit(BlockId id, Bytes from = 0);

  /// How many placed pieces the pieces of the block conflict with.
  size_t countConflicts(BlockId id);

private:
  void collectAll(BlockId id, Bytes from);
  void collect(PieceTree::NodeId id, const Piece &piece, Bytes above);
  void block(const Piece &piece, AddressRange taken) {
    blocked.push_back({std::max<Bytes>(taken.begin - piece.end + 1, 0),
                       taken.end - piece.begin});
  }

  const PieceTree &tree;
  const Model &model;
  StepLimit &stepLimit;
  /// The addresses of each entry of the tree; empty until it is placed.
  std::vector<AddressRange> addresses;
  /// The highest end under each node.
  std::vector<Bytes> tops;
  std::vector<AddressRange> blocked;
};

/// Puts each free block, in the given order, at the offset that `choose` gives.
/// Gives up when its steps are spent or a block would end above `ceiling`.
Packing placeInOrder(const PieceTree &tree, llvm::ArrayRef<BlockId> order,
                     Bytes ceiling, StepLimit &stepLimit,
                     llvm::function_ref<Bytes(Occupancy &, BlockId)> choose);

/// Chooses the lowest offset at which a block fits.
Packing firstFit(const PieceTree &tree, llvm::ArrayRef<BlockId> order,
                 Bytes ceiling, StepLimit &stepLimit);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_OCCUPANCY_H
