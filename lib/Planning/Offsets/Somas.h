//===- Somas.h - The greedy portfolio of MindSpore's SOMAS ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_SOMAS_H
#define STOW_PLANNING_OFFSETS_SOMAS_H

#include "Planning/Offsets/Orders.h"
#include "Planning/Offsets/PieceTree.h"
#include "Planning/Offsets/StepLimit.h"

namespace stow::offsets {

/// One member of the portfolio.
struct SomasRun {
  enum Sort : uint8_t {
    Size,
    PeakFirst,
    SizeThenLast,
    SizeThenFewConflicts,
    SizeThenFewConflictsThenLast,
    SizeThenManyConflicts,
    SizeThenManyConflictsThenLast,
  };
  /// Which hole to take. The open space on top counts only for `Highest`, or
  /// when there is no other.
  enum Fit : uint8_t { Tightest, Lowest, Highest, Loosest };

  Sort sort;
  Fit fit;
  /// Memory is a stack of slabs, each as large as the block that opened it, and
  /// no block crosses from one to the next.
  bool sharedObjects;
};

/// The 8 runs of SOMAS's releases, or all 56.
std::vector<SomasRun> somasPortfolio(bool isComplete);

/// Gives up when its steps are spent or a block would end above `ceiling`.
Packing runSomas(const PieceTree &tree, const BlockSorter &sorter, SomasRun run,
                 Bytes ceiling, StepLimit &stepLimit);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_SOMAS_H
