//===- Model.h - A problem as rigid blocks of rectangles --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_MODEL_H
#define STOW_PLANNING_OFFSETS_MODEL_H

#include "Planning/Offsets/Footprints.h"
#include "llvm/Support/Error.h"

namespace stow::offsets {

/// Time is cut into sections, one for each maximal set of pieces that are alive
/// together.
using Section = uint32_t;
using BlockId = uint32_t;
using PieceId = uint32_t;

/// Stands for an offset or a height beyond `maxBytes`.
constexpr Bytes tooHigh = INT64_MAX;

inline Bytes roundUp(Bytes bytes, Bytes multiple) {
  if ((multiple & (multiple - 1)) == 0)
    return (bytes + multiple - 1) & -multiple;
  Bytes excess = bytes % multiple;
  return bytes - excess + (excess > 0 ? multiple : 0);
}

/// Over the sections [lower, upper), the bytes [begin, end) of a block. Without
/// any section it still conflicts by streams, pairs and reserved ranges.
struct Piece {
  Section lower, upper;
  Bytes begin, end;
  BufferId owner;
  BlockId block;

  Bytes size() const { return end - begin; }
  Section length() const { return upper - lower; }
};

/// Buffers that unions and lists hold at fixed distances, or one free buffer.
struct Block {
  PieceId firstPiece = 0, endPiece = 0;
  /// Every member and guard lies within this many bytes from the offset.
  Bytes extent = 0;
  /// The offset is `residue` more than a multiple of `alignment`.
  Bytes alignment = 1, residue = 0;
  /// Negative when the block is free to move.
  Bytes fixedOffset = -1;
  /// For how long some member is alive, in the problem's own unit of time.
  double duration = 0;
  /// The latest end of a member's lifetime.
  Time firstUse = INT64_MAX, lastUse = INT64_MIN;

  bool isFixed() const { return fixedOffset >= 0; }
  Bytes align(Bytes offset) const {
    return roundUp(offset - residue, alignment) + residue;
  }
};

/// An offset for each block.
struct Packing {
  std::vector<Bytes> offsets;
  Bytes height = tooHigh;
};

/// What the solvers work on: blocks to place in one arena.
struct Model {
  const Footprints *footprints = nullptr;
  std::vector<Block> blocks;
  /// In the order of their blocks.
  std::vector<Piece> pieces;
  Section numSections = 0;
  /// Ascending and disjoint.
  std::vector<AddressRange> reserved;
  /// For a piece, the pieces of other blocks that a conflict pair keeps away.
  llvm::DenseMap<PieceId, llvm::SmallVector<PieceId, 2>> rivals;

  /// With bins and streams, for each block, the latest `done` of its members.
  std::vector<uint32_t> doneClocks;

  Clock doneClockOf(BlockId id) const {
    return Clock(doneClocks).slice(id * numStreams(), numStreams());
  }
  llvm::ArrayRef<Piece> piecesOf(BlockId id) const {
    return {pieces.data() + blocks[id].firstPiece,
            pieces.data() + blocks[id].endPiece};
  }
  size_t numStreams() const { return footprints->numStreams(); }

  /// Whether time or streams keep two pieces of different blocks apart.
  bool areConcurrent(const Piece &a, const Piece &b) const {
    bool meet = std::max(a.lower, b.lower) < std::min(a.upper, b.upper) ||
                (numStreams() && !footprints->precedes(a.owner, b.owner) &&
                 !footprints->precedes(b.owner, a.owner));
    return meet && (footprints->problem.allowedOverlaps.empty() ||
                    !footprints->mayOverlap(a.owner, b.owner));
  }

  /// Whether the block is one free rectangle, with no exception to its
  /// conflicts.
  bool isPlain(BlockId id) const;
  /// The lowest aligned offset from `from` on that avoids the reserved ranges,
  /// or `tooHigh`.
  Bytes nextAllowed(BlockId id, Bytes from) const;
  /// The largest number that divides the address of every piece in every plan.
  Bytes granule() const;
  Bytes heightOf(llvm::ArrayRef<Bytes> offsets) const;
  /// The model of the given blocks alone, numbered in the given order.
  Model restrictedTo(llvm::ArrayRef<BlockId> kept) const;
};

/// Where each buffer lies in its block.
struct Membership {
  std::vector<BlockId> blockOf;
  std::vector<Bytes> delta;
};

/// Fails when unions, lists, alignments and fixed offsets contradict each
/// other.
llvm::Error buildModel(const Footprints &footprints, Model &model,
                       Membership &membership);

/// Covers what `pieces` cover with rectangles that do not overlap. Gives up
/// where that takes far more rectangles than there are pieces.
std::optional<std::vector<Piece>> makeDisjoint(llvm::ArrayRef<Piece> pieces);

/// Renumbers the sections of `pieces` to the fewest that keep every overlap,
/// and returns how many there are.
Section mergeSections(llvm::MutableArrayRef<Piece> pieces, Section numSections);

/// Sorts the ranges, drops empty ones and joins those that touch.
void mergeRanges(std::vector<AddressRange> &ranges);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_MODEL_H
