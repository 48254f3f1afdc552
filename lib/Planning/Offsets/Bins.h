//===- Bins.h - Moves blocks out of the main arena --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_BINS_H
#define STOW_PLANNING_OFFSETS_BINS_H

#include "Planning/Offsets/Bounds.h"
#include "Planning/Offsets/StepLimit.h"

namespace stow::offsets {

/// A packing whose height is that of the main arena.
struct Placement : Packing {
  /// For each block. Empty when all are in the main arena.
  std::vector<BinId> bins;
};

/// The bins, laid end to end in an address space of their own.
class Lending {
public:
  struct Loan {
    BinId bin;
    Bytes begin, end;
  };

  /// `bins` are those of the model's problem, or none.
  Lending(const Model &model, llvm::ArrayRef<Bin> bins);

  /// Whether the block may enter the bin, and fits when it is alone there.
  bool accepts(const Loan &loan, BlockId id) const;
  /// The bin that an address is in, and the offset there.
  std::pair<BinId, Bytes> locate(Bytes address) const;
  /// Above the last bin.
  Bytes end() const { return loans.empty() ? 0 : loans.back().end + 1; }

  /// A bound for the main arena.
  LowerBound findLowerBound() const;

  /// Chooses blocks for the bins so that the load that stays is low. Returns
  /// their places; the others are in the main arena, with no offset yet.
  Placement lend(Bytes goal, uint64_t seed, StepLimit &stepLimit) const;

  const Model &model;
  /// By the time at which they end.
  std::vector<Loan> loans;
  /// False if some bins were left out, to keep addresses from overflowing.
  bool isComplete = true;
  /// The blocks that some bin accepts, and the others.
  std::vector<BlockId> borrowers, residents;
};

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_BINS_H
