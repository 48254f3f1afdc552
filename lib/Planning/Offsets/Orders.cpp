//===- Orders.cpp - Orders in which to place blocks -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Orders.h"

#include "Planning/LoadProfile.h"
#include "Planning/Offsets/Bounds.h"
#include "llvm/ADT/STLExtras.h"

#include <numeric>

using namespace stow;
using namespace stow::offsets;

BlockSorter::BlockSorter(const Model &model)
    : model(model), loads(model.blocks.size()),
      sharedWithPeak(model.blocks.size()), conflicts(model.blocks.size()) {
  std::vector<Piece> pieces = exclusivePieces(model);
  std::vector<Bytes> bySection = sectionLoads(pieces, model.numSections);
  Section peak = llvm::max_element(bySection) - bySection.begin();

  // Of the bytes alive at the peak, those gone by a section, or yet to come.
  std::vector<Bytes> gone(model.numSections + 1), toCome(gone);
  for (const Piece &piece : pieces) {
    if (piece.lower <= peak && peak < piece.upper) {
      gone[piece.upper] += piece.size();
      toCome[piece.lower] += piece.size();
    }
  }
  std::partial_sum(gone.begin(), gone.end(), gone.begin());
  std::partial_sum(toCome.rbegin(), toCome.rend(), toCome.rbegin());

  // How many pieces have started before a section, and have ended by it.
  std::vector<uint32_t> started(model.numSections + 2), ended(started);
  for (const Piece &piece : pieces) {
    ++started[piece.lower + 1];
    ++ended[piece.upper];
  }
  std::partial_sum(started.begin(), started.end(), started.begin());
  std::partial_sum(ended.begin(), ended.end(), ended.begin());

  LoadProfile profile(bySection);
  for (BlockId id = 0; id < model.blocks.size(); ++id) {
    sharedWithPeak[id] = tooHigh;
    for (const Piece &piece : model.piecesOf(id)) {
      conflicts[id] += started[piece.upper] - ended[piece.lower];
      loads[id] = std::max(loads[id], profile.peak(piece.lower, piece.upper));
      sharedWithPeak[id] =
          std::min(sharedWithPeak[id], gone[piece.lower] + toCome[piece.upper]);
    }
  }
}

std::vector<BlockId> BlockSorter::sorted(Order order) const {
  return sortBlocks(model, [&](BlockId id) -> std::array<double, 3> {
    const Block &block = model.blocks[id];
    double size = block.extent, duration = block.duration, load = loads[id];
    switch (order) {
    case Order::Duration:
      return {-duration, -size, -load};
    case Order::Area:
      return {-duration * size, -duration, -load};
    case Order::Size:
      return {-size, -duration, -load};
    case Order::Conflicts:
      return {-double(conflicts[id]), -size, 0};
    case Order::ConflictsTimesSize:
      return {-size * conflicts[id], -size, 0};
    case Order::LoadThenDuration:
      return {-load, -duration, -size};
    case Order::LoadThenArea:
      return {-load, -duration * size, -duration};
    case Order::PeakFirst:
      return {double(sharedWithPeak[id]), -size, 0};
    }
    llvm_unreachable("unknown order");
  });
}
