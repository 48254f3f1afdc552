//===- RerunSearch.h - Trials in which any op may run again -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_FIT_RERUNSEARCH_H
#define STOW_FIT_RERUNSEARCH_H

#include "Fit/Trials.h"
#include "Planning/Swap/Link.h"

namespace stow {

/// Shares out the bytes above a budget between recomputation, tiles and swaps.
class RerunSearch {
public:
  /// Trials are variants of `base`. `plain` has the program's own bytes and
  /// time.
  RerunSearch(Trials &trials, Decisions base, const Candidate &plain,
              swaps::Link link);

  /// The smallest plan, or the first within `budget`. One that does not fit is
  /// the same whatever the budget. It may be null.
  Candidate *findSmallest(int64_t budget, bool evicts);

  /// The quickest of `best`, which fits, and the plans for this very budget.
  Candidate *findQuicker(Candidate *best, int64_t budget, bool mayReside,
                         bool mayEvict);

private:
  /// The live bytes that recomputation aims at, and then the tiler.
  struct Aim {
    int64_t reruns = 0, tiles = 0;
    std::optional<int64_t> sliceBytes;
  };

  Trial *getTrial(std::optional<int64_t> target, int64_t tileTarget,
                  std::optional<int64_t> sliceBytes);
  Candidate *plan(Aim aim, int64_t budget, bool mayEvict);
  Candidate *findResident(Aim &aim, int64_t budget);
  Candidate *leaveToSwaps(Aim aim, Candidate *resident, int64_t budget);

  Trials &trials;
  Decisions base;
  const Candidate &plain;
  swaps::Link link;
  /// Zero if the tiler does not run.
  int64_t largestTensor = 0;
};

} // namespace stow

#endif // STOW_FIT_RERUNSEARCH_H
