//===- SwapLoads.h - When movable buffers are needed ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SWAPPING_SWAPLOADS_H
#define STOW_SWAPPING_SWAPLOADS_H

#include "Swapping/SwapSurvey.h"

namespace stow {

/// The accesses by ops that start within `span`.
llvm::ArrayRef<Movable::Access> getAccessesIn(const Movable &movable, Span span,
                                              const Timeline &timeline);

bool isPinnedIn(const Movable &movable, Span span);

/// When the buffer must be on the device, as sorted spans that do not overlap.
llvm::SmallVector<Span> getNeededSpans(const Movable &movable,
                                       const Timeline &timeline);

/// By tick: the load if every movable is on the device only when it must be.
std::vector<int64_t> getLeastLoads(const SwapSurvey &survey);

} // namespace stow

#endif // STOW_SWAPPING_SWAPLOADS_H
