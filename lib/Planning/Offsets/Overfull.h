//===- Overfull.h - Why a capacity is too small -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_OVERFULL_H
#define STOW_PLANNING_OFFSETS_OVERFULL_H

#include "Planning/Offsets/Portfolio.h"

namespace stow::offsets {

/// Given a bound above the capacity, returns few blocks that are proved
/// not to fit even without the others.
std::vector<BlockId> findOverfullBlocks(const Model &model,
                                        const LowerBound &bound, Bytes capacity,
                                        StepLimit &stepLimit);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_OVERFULL_H
