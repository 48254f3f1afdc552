//===- Lifetimes.cpp - When each buffer's bytes are needed ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Lifetimes.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace stow;

static constexpr size_t maxSpans = 64;

bool SpanSet::merge(const SpanSet &other) {
  SmallVector<Span> sorted;
  std::merge(spans.begin(), spans.end(), other.spans.begin(), other.spans.end(),
             std::back_inserter(sorted),
             [](Span a, Span b) { return a.begin < b.begin; });
  SmallVector<Span, 1> merged;
  for (Span span : sorted) {
    // Late gaps are the ones to give up: the buffer has changed hands most.
    if (!merged.empty() &&
        (span.begin <= merged.back().end + 1 || merged.size() == maxSpans))
      merged.back().end = std::max(merged.back().end, span.end);
    else
      merged.push_back(span);
  }
  bool grew = !llvm::equal(spans, merged, [](Span a, Span b) {
    return a.begin == b.begin && a.end == b.end;
  });
  spans = std::move(merged);
  return grew;
}

void SpanSet::add(Span span) {
  SpanSet single;
  single.spans.push_back(span);
  merge(single);
}

bool SpanSet::contains(int64_t tick) const {
  return llvm::any_of(spans, [&](Span span) { return span.contains(tick); });
}

bool SpanSet::overlaps(const SpanSet &other) const {
  const Span *a = spans.begin(), *b = other.spans.begin();
  while (a != spans.end() && b != other.spans.end()) {
    if (a->begin <= b->end && b->begin <= a->end)
      return true;
    ++(a->end < b->end ? a : b);
  }
  return false;
}

bool Fate::merge(const Fate &other) {
  bool grew = (other.escape && !escape) || other.alignment > alignment ||
              (other.returned && !returned) || (other.freed && !freed) ||
              (other.changed && !changed);
  if (!escape)
    escape = other.escape;
  alignment = std::max(alignment, other.alignment);
  returned |= other.returned;
  freed |= other.freed;
  changed |= other.changed;
  grew |= alive.merge(other.alive);
  return ordering.merge(other.ordering) || grew;
}

/// Whether no later region of the same op can run after `region`.
static bool excludesLaterRegions(Region &region) {
  MutableArrayRef<Region> regions = region.getParentOp()->getRegions();
  return llvm::all_of(
      regions.drop_front(region.getRegionNumber() + 1), [&](Region &later) {
        return later.empty() ||
               (!later.front().empty() && !region.front().empty() &&
                insideMutuallyExclusiveRegions(&region.front().front(),
                                               &later.front().front()));
      });
}

SpanSet Lifetimes::computeOwnSpans(const Holder &holder) const {
  SpanSet result;
  if (holder.uses.empty())
    return result;

  // A loop that a value enters from outside needs it on every trip.
  int64_t definition = holder.definitionTick;
  SmallVector<Span> uses;
  Span hull{timeline.getNumTicks(), definition};
  for (const Holder::Use &use : holder.uses) {
    Span span = timeline.getSpan(use.op);
    if (!use.isAccess() && use.op->getNumRegions() > 0)
      span.end = span.begin;
    uses.push_back(
        timeline.getOutermostLoop(span.begin, definition).value_or(span));
    hull = {std::min(hull.begin, uses.back().begin),
            std::max(hull.end, uses.back().end)};
  }
  // A new buffer holds nothing before its first use; other holders do.
  if (!holder.site || !holder.sources.empty())
    hull.begin = std::min(hull.begin, definition);

  // The value is dead in the rest of each branch before its last one.
  SmallVector<Span> dead;
  Operation *last = holder.uses.back().op;
  for (Region *region = last->getParentRegion();
       region != holder.block->getParent();
       region = region->getParentRegion()) {
    Operation *parent = region->getParentOp();
    Span parentSpan = timeline.getSpan(parent);
    if (hull.end >= parentSpan.end || Timeline::mayRepeatRegions(parent))
      continue;
    for (Region &earlier :
         parent->getRegions().take_front(region->getRegionNumber())) {
      if (!earlier.hasOneBlock() || !excludesLaterRegions(earlier))
        continue;
      Span rest = timeline.getSpan(&earlier.front());
      for (Span use : uses)
        if (use.begin <= rest.end)
          rest.begin = std::max(rest.begin, use.end + 1);
      dead.push_back(rest);
    }
  }
  llvm::sort(dead, [](Span a, Span b) { return a.begin < b.begin; });
  for (Span gap : dead) {
    if (hull.begin < gap.begin)
      result.add({hull.begin, gap.begin - 1});
    hull.begin = std::max(hull.begin, gap.end + 1);
  }
  result.add(hull);
  return result;
}

Lifetimes::Lifetimes(FunctionOpInterface function, const Timeline &timeline,
                     const BufferFlow &flow)
    : timeline(timeline), flow(flow), fates(flow.holders.size()) {
  std::vector<Ordering> orderings = orderAccesses(function, timeline, flow);
  concurrent = !orderings.empty();

  own.reserve(flow.holders.size());
  for (auto [id, holder, fate] : llvm::enumerate(flow.holders, fates)) {
    SpanSet &spans = own.emplace_back(computeOwnSpans(holder));
    if (concurrent) {
      fate.ordering = std::move(orderings[id]);
      // An earlier trip's buffer may be in use after its last user was issued.
      if (!holder.site && !spans.empty() &&
          timeline.isInLoop(holder.definitionTick))
        spans.add(
            {holder.definitionTick,
             std::max(holder.definitionTick,
                      timeline.getSpan(&holder.block->back()).begin - 1)});
    }
    fate.alive = spans;
    fate.escape = holder.escape;
    if (fate.ordering.outlivesFunction && !fate.escape)
      fate.escape = {holder.uses.back().op,
                     "asynchronous work may use it after the function returns"};
    fate.alignment = holder.alignment;
    fate.returned = holder.returned;
    fate.freed = !holder.deallocations.empty();
    fate.changed = llvm::any_of(
        holder.uses, [](const Holder::Use &use) { return use.changes; });
  }
  flow.propagateBackward([&](HolderId source, HolderId target) {
    return fates[source].merge(fates[target]);
  });
}

SmallVector<HolderId> Lifetimes::getLiveHolders(HolderId source,
                                                Operation *op) const {
  int64_t tick = timeline.getSpan(op).begin;
  SmallVector<HolderId> holders =
      flow.reach(source, &Holder::targets,
                 [&](HolderId id) { return fates[id].alive.contains(tick); });
  // Spans are generous in a branching region, but a live value dominates.
  llvm::erase_if(holders, [&](HolderId id) {
    Value value = flow.holders[id].value;
    return !own[id].contains(tick) || !value ||
           !dominance.properlyDominates(value, op);
  });
  return holders;
}
