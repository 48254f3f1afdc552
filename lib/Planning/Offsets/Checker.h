//===- Checker.h - Checks a plan against its problem ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_CHECKER_H
#define STOW_PLANNING_OFFSETS_CHECKER_H

#include "Planning/Offsets/Footprints.h"
#include "llvm/Support/Error.h"

namespace stow::offsets {

/// Returns the plan's height, or the first constraint that it breaks.
llvm::Expected<Bytes> checkPlan(const Footprints &footprints, const Plan &plan);

using BufferPair = std::pair<BufferId, BufferId>;

/// Finds two of `buffers` that share a byte of one bin and must not. Here any
/// number can name a bin.
std::optional<BufferPair> findCollision(const Footprints &footprints,
                                        const Plan &plan,
                                        llvm::ArrayRef<BufferId> buffers);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_CHECKER_H
