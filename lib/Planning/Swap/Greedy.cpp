//===- Greedy.cpp - The rule of MegEngine's MemorySwap --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Swap/Greedy.h"

#include "llvm/ADT/STLExtras.h"

using namespace stow;
using namespace stow::swaps;

static constexpr Bytes preferredSize = 1 << 20;

/// An upper bound on what cutting the gap adds to the bytes moved.
static Bytes getPrice(const Gaps &gaps, GapId id) {
  return 2 * gaps.problem.buffers[gaps.all[id].buffer].contents;
}

Cuts swaps::cutGreedily(const Gaps &gaps, const SolverOptions &options) {
  const Problem &problem = gaps.problem;
  size_t preferredLength = std::min<size_t>(500, problem.steps.size() / 20);
  Selection selection(gaps, gaps.forced);
  const LoadProfile &profile = selection.getProfile();

  Bytes allowance = options.maxEvictedBytes;
  for (int64_t round = 0;
       round < options.maxEvictions && profile.peak() > problem.capacity;
       ++round) {
    auto getRank = [&](GapId id) {
      const Gap &gap = gaps.all[id];
      Bytes size = gaps.getSize(id);
      Bytes peakWithout =
          std::max({profile.peak() - size, profile.peak(0, gap.begin),
                    profile.peak(gap.end, problem.steps.size())});
      double gain = double(profile.peak() - peakWithout) / double(size);
      StepId length = gap.end - gap.begin;
      return std::tuple(size > preferredSize && length > preferredLength,
                        gain < 0.5 ? 0 : gain * length, gain, -size, id);
    };
    std::optional<decltype(getRank(0))> best;
    for (GapId id : selection.getGapsOverPeak())
      if (getPrice(gaps, id) <= allowance)
        best = std::max(best, std::optional(getRank(id)));
    if (!best)
      break;
    allowance -= getPrice(gaps, std::get<4>(*best));
    selection.set(std::get<4>(*best), true);
  }
  return selection.getCuts();
}
