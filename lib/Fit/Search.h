//===- Search.h - The one loop over tensor decisions ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_FIT_SEARCH_H
#define STOW_FIT_SEARCH_H

#include "Fit/Trials.h"

namespace stow {

struct SearchResult {
  /// The quickest plan within the budget, or else the smallest there is. Null
  /// if the program has an error.
  Candidate *best = nullptr;
  /// If that does not fit and evicts buffers: the smallest that evicts none.
  Candidate *withoutEvictions = nullptr;
};

/// A few trials that do not depend on the budget decide whether it can be met,
/// and further ones only look for a quicker plan. So every budget from the
/// least one up works, and none below.
SearchResult searchTrials(Trials &trials, int64_t budget);

/// The trial for a module without a budget. Null if the program has an error.
Trial *findLowestPeak(Trials &trials, bool isPlannable);

} // namespace stow

#endif // STOW_FIT_SEARCH_H
