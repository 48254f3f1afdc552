//===- Bounds.h - Heights that no plan can beat -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_BOUNDS_H
#define STOW_PLANNING_OFFSETS_BOUNDS_H

#include "Planning/Offsets/Model.h"

namespace stow::offsets {

/// Pieces of which any two that share a section share no byte in any plan.
std::vector<Piece> exclusivePieces(const Model &model);

/// The total size of the pieces in each section. At the first section above
/// `maxBytes` it writes `tooHigh` and stops.
std::vector<Bytes> sectionLoads(llvm::ArrayRef<Piece> pieces,
                                Section numSections);

std::vector<Piece> piecesAliveIn(llvm::ArrayRef<Piece> pieces, Section section);

/// The blocks of the pieces, once each, from the largest piece down.
std::vector<BlockId> blocksBySize(std::vector<Piece> pieces);

struct LowerBound {
  /// `tooHigh` if the blocks overflow `maxBytes`.
  Bytes height = 0;
  /// Blocks that need this height, whatever the others do. Largest first.
  std::vector<BlockId> witnesses;
};

/// For a single arena: takes no notice of bins.
LowerBound findLowerBound(const Model &model);

/// A heavy set of pieces of which none precedes another on the streams.
std::vector<Piece> findHeavyAntichain(const Model &model,
                                      llvm::ArrayRef<Piece> aliveAtPeak);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_BOUNDS_H
