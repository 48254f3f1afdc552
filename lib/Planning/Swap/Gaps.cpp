//===- Gaps.cpp - The stretches between a buffer's uses -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Swap/Gaps.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

using namespace stow;
using namespace stow::swaps;

Gaps::Gaps(const Problem &problem, GapFilter filter)
    : problem(problem), uncutLoads(problem.steps.size() + 1) {
  auto occupy = [&](StepId begin, StepId end, Bytes size) {
    uncutLoads[begin] += size;
    uncutLoads[end] -= size;
  };
  for (auto [id, step] : llvm::enumerate(problem.steps))
    occupy(id, id + 1, step.load);

  for (auto [id, buffer] : llvm::enumerate(problem.buffers)) {
    for (const Use &use : buffer.uses)
      if (!use.onHost)
        occupy(use.step, use.step + 1, buffer.size);
    for (auto [before, after] :
         llvm::zip(buffer.uses, llvm::drop_begin(buffer.uses))) {
      Gap gap{BufferId(id), before.step + 1, after.step};
      gap.isForced = before.onHost || after.onHost;
      gap.isOptional = !gap.isForced && !before.pins &&
                       gap.end - gap.begin > filter.share && buffer.size > 0 &&
                       buffer.contents >= filter.minSize;
      occupy(gap.begin, gap.end, buffer.size);
      if (gap.isOptional)
        optional.push_back(all.size());
      forced.push_back(gap.isForced);
      all.push_back(gap);
    }
  }
}

std::vector<Bytes> Gaps::getLoads(const Cuts &cuts) const {
  std::vector<Bytes> loads = uncutLoads;
  for (GapId id : cuts.set_bits()) {
    loads[all[id].begin] -= getSize(id);
    loads[all[id].end] += getSize(id);
  }
  loads.pop_back();
  std::partial_sum(loads.begin(), loads.end(), loads.begin());
  return loads;
}

void Selection::set(GapId id, bool isCut) {
  if (cuts[id] == isCut)
    return;
  cuts[id] = isCut;
  profile.add(gaps.all[id].begin, gaps.all[id].end,
              isCut ? -gaps.getSize(id) : gaps.getSize(id));
}

std::vector<GapId> Selection::getGapsOverPeak() const {
  size_t peak = profile.findPeak();
  std::vector<GapId> found;
  for (GapId id : gaps.optional)
    if (gaps.all[id].begin <= peak && peak < gaps.all[id].end && !cuts[id])
      found.push_back(id);
  return found;
}

bool Selection::hasRoomFor(GapId id) const {
  return profile.peak(gaps.all[id].begin, gaps.all[id].end) +
             gaps.getSize(id) <=
         gaps.problem.capacity;
}
