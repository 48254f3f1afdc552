//===- Gaps.h - The stretches between a buffer's uses -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_SWAP_GAPS_H
#define STOW_PLANNING_SWAP_GAPS_H

#include "Planning/LoadProfile.h"
#include "Planning/Swap/Problem.h"
#include "llvm/ADT/BitVector.h"

namespace stow::swaps {

/// An index into `Gaps::all`.
using GapId = uint32_t;

/// The steps [begin, end) between two uses. To *cut* a gap is to have the
/// buffer off the device during them.
struct Gap {
  BufferId buffer = 0;
  StepId begin = 0, end = 0;
  /// One of the two uses is on the host.
  bool isForced = false;
  /// It is cut only if that pays.
  bool isOptional = false;
};

/// One bit for each gap, set if it is cut.
using Cuts = llvm::BitVector;

/// Which gaps may be cut.
struct GapFilter {
  Bytes minSize = 0;
  /// Gaps of at most this many steps stay.
  StepId share = 0;
};

struct Gaps {
  Gaps(const Problem &problem, GapFilter filter);

  Bytes getSize(GapId id) const { return problem.buffers[all[id].buffer].size; }
  /// The load of each step, if cut buffers are on the device only for uses.
  std::vector<Bytes> getLoads(const Cuts &cuts) const;

  const Problem &problem;
  /// By buffer, then by use.
  std::vector<Gap> all;
  std::vector<GapId> optional;
  Cuts forced;

private:
  std::vector<Bytes> uncutLoads;
};

/// Cuts, with the load profile that they give.
class Selection {
public:
  Selection(const Gaps &gaps, Cuts cuts)
      : gaps(gaps), cuts(std::move(cuts)), profile(gaps.getLoads(this->cuts)) {}

  const Cuts &getCuts() const { return cuts; }
  const LoadProfile &getProfile() const { return profile; }

  void set(GapId id, bool isCut);
  /// The optional gaps over the peak that are not cut yet.
  std::vector<GapId> getGapsOverPeak() const;
  /// Whether the buffer could stay on the device over this cut gap.
  bool hasRoomFor(GapId id) const;

private:
  const Gaps &gaps;
  Cuts cuts;
  LoadProfile profile;
};

} // namespace stow::swaps

#endif // STOW_PLANNING_SWAP_GAPS_H
