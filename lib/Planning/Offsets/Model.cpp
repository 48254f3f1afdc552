//===- Model.cpp - A problem as rigid blocks of rectangles ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Model.h"

#include "Planning/Offsets/RadixSort.h"
#include "llvm/ADT/STLExtras.h"

#include <numeric>

using namespace stow;
using namespace stow::offsets;
using llvm::ArrayRef;

bool Model::isPlain(BlockId id) const {
  const Block &block = blocks[id];
  if (block.endPiece != block.firstPiece + 1 || block.isFixed())
    return false;
  const Piece &piece = pieces[block.firstPiece];
  return piece.length() && piece.size() == block.extent && !block.residue &&
         !rivals.contains(block.firstPiece) &&
         !footprints->hasAllowedOverlap(piece.owner);
}

Bytes Model::nextAllowed(BlockId id, Bytes from) const {
  const Block &block = blocks[id];
  while (from <= maxBytes) {
    Bytes offset = from = block.align(from);
    if (offset > maxBytes - block.extent)
      break;
    if (reserved.empty())
      return offset;
    for (const Piece &piece : piecesOf(id)) {
      auto next = llvm::partition_point(reserved, [&](AddressRange range) {
        return range.end <= offset + piece.begin;
      });
      if (next != reserved.end() && next->begin < offset + piece.end)
        from = std::max(from, next->end - piece.begin);
    }
    if (from == offset)
      return offset;
  }
  return tooHigh;
}

Bytes Model::granule() const {
  Bytes divisor = 0;
  for (const Piece &piece : pieces) {
    const Block &block = blocks[piece.block];
    divisor = std::gcd(divisor, block.isFixed() ? 0 : block.alignment);
    Bytes base = block.isFixed() ? block.fixedOffset : block.residue;
    divisor = std::gcd(divisor, base + piece.begin);
    if (divisor == 1)
      break;
  }
  return 0 < divisor && divisor <= maxAlignment ? divisor : 1;
}

Bytes Model::heightOf(ArrayRef<Bytes> offsets) const {
  Bytes height = 0;
  for (auto [block, offset] : llvm::zip_equal(blocks, offsets))
    height = std::max(height, offset + block.extent);
  return height;
}

Model Model::restrictedTo(ArrayRef<BlockId> kept) const {
  Model part;
  part.footprints = footprints;
  part.reserved = reserved;
  llvm::DenseMap<PieceId, PieceId> renumbered;
  for (BlockId id : kept) {
    Block block = blocks[id];
    block.firstPiece = part.pieces.size();
    for (PieceId old = blocks[id].firstPiece; old < block.endPiece; ++old) {
      if (rivals.contains(old))
        renumbered[old] = part.pieces.size();
      part.pieces.emplace_back(pieces[old]).block = part.blocks.size();
    }
    block.endPiece = part.pieces.size();
    part.blocks.push_back(block);
    if (!doneClocks.empty())
      llvm::append_range(part.doneClocks, doneClockOf(id));
  }
  for (auto [old, piece] : renumbered)
    for (PieceId rival : rivals.at(old))
      if (auto found = renumbered.find(rival); found != renumbered.end())
        part.rivals[piece].push_back(found->second);
  part.numSections = mergeSections(part.pieces, numSections);
  return part;
}

void offsets::mergeRanges(std::vector<AddressRange> &ranges) {
  if (ranges.size() > 128)
    radixSort(ranges, [](AddressRange range) { return range.begin; });
  else
    llvm::sort(ranges, [](auto a, auto b) { return a.begin < b.begin; });
  size_t count = 0;
  for (AddressRange range : ranges) {
    if (count && range.begin <= ranges[count - 1].end)
      ranges[count - 1].end = std::max(ranges[count - 1].end, range.end);
    else if (range.begin < range.end)
      ranges[count++] = range;
  }
  ranges.resize(count);
}

Section offsets::mergeSections(llvm::MutableArrayRef<Piece> pieces,
                               Section numSections) {
  enum : Section { Starts = 1, Ends = 2 };
  std::vector<Section> edges(numSections + 1);
  for (const Piece &piece : pieces) {
    if (piece.length()) {
      edges[piece.lower] |= Starts;
      edges[piece.upper] |= Ends;
    }
  }
  // A section closes at the first end after a start.
  Section count = 0;
  bool isOpen = false;
  for (Section &edge : edges) {
    if (edge & Ends)
      count += std::exchange(isOpen, false);
    isOpen |= edge & Starts;
    edge = count;
  }
  for (Piece &piece : pieces) {
    piece.lower = edges[piece.lower];
    piece.upper = edges[piece.upper];
  }
  return count;
}

std::optional<std::vector<Piece>>
offsets::makeDisjoint(ArrayRef<Piece> pieces) {
  std::vector<Piece> waiting, alive, result;
  std::vector<Section> cuts;
  for (const Piece &piece : pieces) {
    (piece.length() ? waiting : result).push_back(piece);
    llvm::append_values(cuts, piece.lower, piece.upper);
  }
  llvm::sort(waiting, [](auto &a, auto &b) { return a.lower > b.lower; });
  llvm::sort(cuts);
  cuts.erase(llvm::unique(cuts), cuts.end());

  int64_t workLeft = 4096 + 32 * pieces.size();
  std::vector<AddressRange> ranges;
  // The rectangles that reach the current cut, by ascending address.
  std::vector<size_t> open, stillOpen;
  for (size_t i = 0; i + 1 < cuts.size(); ++i) {
    llvm::erase_if(alive, [&](auto &piece) { return piece.upper == cuts[i]; });
    for (; !waiting.empty() && waiting.back().lower == cuts[i];
         waiting.pop_back())
      alive.push_back(waiting.back());
    if ((workLeft -= alive.size()) < 0)
      return std::nullopt;
    ranges.clear();
    for (const Piece &piece : alive)
      ranges.push_back({piece.begin, piece.end});
    mergeRanges(ranges);

    auto previous = open.begin();
    for (auto [begin, end] : ranges) {
      while (previous != open.end() && result[*previous].begin < begin)
        ++previous;
      if (previous != open.end() && result[*previous].begin == begin &&
          result[*previous].end == end) {
        result[*previous].upper = cuts[i + 1];
        stillOpen.push_back(*previous);
        continue;
      }
      stillOpen.push_back(result.size());
      result.push_back(
          {cuts[i], cuts[i + 1], begin, end, pieces[0].owner, pieces[0].block});
    }
    open = std::exchange(stillOpen, {});
  }
  return result;
}
