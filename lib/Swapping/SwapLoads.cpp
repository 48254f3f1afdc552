//===- SwapLoads.cpp - When movable buffers are needed --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Swapping/SwapLoads.h"

#include <numeric>

using namespace mlir;
using namespace stow;

using Accesses = ArrayRef<Movable::Access>;

Accesses stow::getAccessesIn(const Movable &movable, Span span,
                             const Timeline &timeline) {
  auto from = [&](int64_t tick) {
    return llvm::partition_point(movable.accesses,
                                 [&](const Movable::Access &access) {
                                   return timeline.getSpan(access.op).begin <
                                          tick;
                                 }) -
           movable.accesses.begin();
  };
  return Accesses(movable.accesses)
      .slice(from(span.begin), from(span.end + 1) - from(span.begin));
}

bool stow::isPinnedIn(const Movable &movable, Span span) {
  return llvm::any_of(movable.pinned, [&](Span pinned) {
    return pinned.begin <= span.end && span.begin <= pinned.end;
  });
}

SmallVector<Span> stow::getNeededSpans(const Movable &movable,
                                       const Timeline &timeline) {
  SmallVector<Span> spans;
  Operation *scope = movable.getHome()->getParentOp();
  for (const Movable::Access &access : movable.accesses) {
    Operation *whole = access.op;
    for (Operation *op = whole->getParentOp(); op != scope;
         op = op->getParentOp())
      if (!canSwapInside(op) || isPinnedIn(movable, timeline.getSpan(op)))
        whole = op;
    if (!access.onHost)
      spans.push_back(timeline.getSpan(whole));
  }
  llvm::append_range(spans, movable.pinned);
  llvm::sort(spans, [](Span a, Span b) { return a.begin < b.begin; });
  SmallVector<Span> merged;
  for (Span span : spans)
    if (!merged.empty() && span.begin <= merged.back().end)
      merged.back().end = std::max(merged.back().end, span.end);
    else
      merged.push_back(span);
  return merged;
}

std::vector<int64_t> stow::getLeastLoads(const SwapSurvey &survey) {
  std::vector<int64_t> loads(survey.fixedLoad.size());
  for (const Movable &movable : survey.movables)
    for (Span span : getNeededSpans(movable, survey.timeline)) {
      loads[span.begin] += movable.size;
      loads[span.end + 1] -= movable.size;
    }
  std::partial_sum(loads.begin(), loads.end(), loads.begin());
  for (auto [load, fixed] : llvm::zip_equal(loads, survey.fixedLoad))
    load += fixed;
  return loads;
}
