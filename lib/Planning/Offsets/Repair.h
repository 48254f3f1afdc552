//===- Repair.h - Repacks what sticks out above a target --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_REPAIR_H
#define STOW_PLANNING_OFFSETS_REPAIR_H

#include "Planning/Offsets/SkylineSearch.h"

namespace stow::offsets {

/// Lowers a packing by exact search in windows round the blocks that end too
/// high. The windows grow until one is the whole problem. Needs a model without
/// streams.
class Repairer {
public:
  explicit Repairer(const Model &model);

  /// The packing never gets higher, and may get lower even without a fit.
  Verdict lowerTo(Bytes target, Packing &packing, uint64_t seed,
                  StepLimit &stepLimit) const;

  /// After `Verdict::CannotFit`, the lowest height that may still be possible.
  Bytes nextHeightAbove(Bytes target) const;

  const Model &model;
  /// The search counts in units of this many bytes.
  Bytes unit;
  /// Whether the search can express the model without loss.
  bool isExact = true;

  /// The sections from a block's first to its last.
  struct Hull {
    BlockId block;
    Section lower, upper;
    /// Whether it may move, as the rectangle that encloses it.
    bool isMovable;
    /// Whether it fills that rectangle.
    bool isPlain;
  };
  /// By first section. Blocks that are never alive have none.
  std::vector<Hull> hulls;
};

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_REPAIR_H
