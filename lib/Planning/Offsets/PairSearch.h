//===- PairSearch.h - Exact search under every constraint -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_PAIRSEARCH_H
#define STOW_PLANNING_OFFSETS_PAIRSEARCH_H

#include "Planning/Offsets/Bins.h"
#include "Planning/Offsets/StepLimit.h"

namespace stow::offsets {

/// Beyond this many pieces the search gets nowhere.
constexpr size_t maxPiecesForPairSearch = 64;

/// Lowers `best` until it is at most `goal`, or its steps are spent. Returns
/// true if it proved that `best` is optimal.
bool searchPairs(const Model &model, const Lending &lending, Bytes goal,
                 Placement &best, StepLimit &stepLimit);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_PAIRSEARCH_H
