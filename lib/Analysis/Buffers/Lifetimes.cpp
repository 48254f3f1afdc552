//===- Lifetimes.cpp - When each buffer's bytes are needed ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Buffers/Lifetimes.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace stow;

static constexpr size_t maxSpans = 64;
/// How many holders one search for live ones may visit.
static constexpr size_t maxVisits = 128;

void SpanSet::merge(const SpanSet &other) {
  SmallVector<Span, 2 * maxSpans> sorted;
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
  spans = std::move(merged);
}

void SpanSet::add(Span span) {
  SpanSet single;
  single.spans.push_back(span);
  merge(single);
}

bool SpanSet::contains(int64_t tick) const {
  const Span *next =
      llvm::partition_point(spans, [&](Span span) { return span.end < tick; });
  return next != spans.end() && next->contains(tick);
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

SmallVector<Span> stow::joinSpans(SmallVector<Span> spans) {
  llvm::sort(spans, [](Span a, Span b) { return a.begin < b.begin; });
  SmallVector<Span> joined;
  for (Span span : spans)
    if (!joined.empty() && span.begin <= joined.back().end + 1)
      joined.back().end = std::max(joined.back().end, span.end);
    else
      joined.push_back(span);
  return joined;
}

void Fate::merge(const Fate &other) {
  if (!escape)
    escape = other.escape;
  alignment = std::max(alignment, other.alignment);
  returned |= other.returned;
  freed |= other.freed;
  changed |= other.changed;
  shifted |= other.shifted;
  alive.merge(other.alive);
  ordering.merge(other.ordering);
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
    fate.shifted = holder.isShifted;
    fate.freed = !holder.deallocations.empty();
    fate.changed = llvm::any_of(
        holder.uses, [](const Holder::Use &use) { return use.changes; });
  }
  flow.propagateBackward([&](HolderId source, HolderId target) {
    fates[source].merge(fates[target]);
  });
}

bool Lifetimes::isDefinedBefore(HolderId holder, Operation *op) const {
  Value value = flow.holders[holder].value;
  return value && dominance.properlyDominates(value, op);
}

SmallVector<HolderId> Lifetimes::getNeededHolders(int64_t tick) const {
  if (!spanIndex) {
    spanIndex.emplace(allocator);
    for (auto [id, spans] : llvm::enumerate(own))
      for (Span span : spans.getSpans())
        spanIndex->insert(span.begin, span.end, id);
    spanIndex->create();
  }
  SmallVector<HolderId> holders;
  if (!spanIndex->empty())
    for (const auto *span : spanIndex->getContaining(tick))
      holders.push_back(span->value());
  llvm::sort(holders);
  return holders;
}

SmallVector<HolderId> Lifetimes::getLiveHolders(HolderId source,
                                                Operation *op) const {
  int64_t tick = timeline.getSpan(op).begin;
  size_t visits = 0;
  SmallVector<HolderId> holders =
      flow.reach(source, &Holder::targets, [&](HolderId id) {
        return fates[id].alive.contains(tick) && ++visits <= maxVisits;
      });
  // Where the search gives up, any connected holder may have the buffer.
  if (visits > maxVisits) {
    holders = getNeededHolders(tick);
    llvm::erase_if(holders, [&](HolderId id) {
      return flow.connected[id] != flow.connected[source] ||
             (id != source && flow.holders[id].sources.empty());
    });
  }
  // Spans are generous in a branching region, but a live value dominates.
  llvm::erase_if(holders, [&](HolderId id) {
    return !own[id].contains(tick) || !isDefinedBefore(id, op);
  });
  return holders;
}
