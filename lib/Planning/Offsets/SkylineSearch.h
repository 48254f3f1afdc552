//===- SkylineSearch.h - Exact search for rectangles ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_SKYLINESEARCH_H
#define STOW_PLANNING_OFFSETS_SKYLINESEARCH_H

#include "Planning/Offsets/Model.h"
#include "Planning/Offsets/StepLimit.h"

namespace stow::offsets {

/// A rectangle that conflicts with every other one that shares a section.
struct Item {
  Section lower, upper;
  Bytes size, alignment;
  Bytes minOffset, maxOffset;
};

enum class Verdict : uint8_t { Fits, CannotFit, Unknown };

/// Searches until it has an offset for each item, has proved that there are
/// none, or has spent its steps. Each item needs a size and a section, and the
/// sum of all sizes must not overflow.
Verdict searchSkyline(llvm::ArrayRef<Item> items, Section numSections,
                      uint64_t seed, StepLimit &stepLimit,
                      std::vector<Bytes> &offsets);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_SKYLINESEARCH_H
