//===- Coalescing.cpp - Slots that can take one offset --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/Steps.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace stow;

// These keep the pass linear. Longer chains are left to `rotateSlots`.
static constexpr size_t maxCandidates = 8, maxGroupSize = 32;

/// A slot that avoids values takes its offset when its op runs, and others when
/// they are first used.
static void addChoice(const FunctionAnalysis &analysis,
                      const BufferPlan &buffer, SpanSet &spans) {
  Span op = analysis.timeline.getSpan(buffer.site.op);
  const SpanSet &own = analysis.lifetimes.getOwnSpans(buffer.site.holder);
  if (own.empty())
    spans.add(op);
  else if (!buffer.avoided.empty())
    spans.add({op.begin, own.getHull().begin});
}

SpanSet stow::getAliveSpans(const FunctionAnalysis &analysis,
                            const BufferPlan &buffer) {
  const Fate &fate = analysis.getFate(buffer.site);
  SpanSet spans = fate.alive;
  addChoice(analysis, buffer, spans);
  if (fate.ordering.outlivesTrip)
    if (auto loop = analysis.timeline.getOutermostLoop(
            analysis.timeline.getSpan(buffer.site.op).begin))
      spans.add(*loop);
  return spans;
}

/// Whether making `born` cannot harm a buffer of `other` at the same offset.
static bool isBornSafely(const FunctionAnalysis &analysis,
                         const BufferPlan &born, const BufferPlan &other) {
  auto getOwn = [&](const BufferPlan &buffer) {
    SpanSet spans = analysis.lifetimes.getOwnSpans(buffer.site.holder);
    addChoice(analysis, buffer, spans);
    return spans;
  };
  if (born.avoided.empty())
    return !getOwn(born).overlaps(getAliveSpans(analysis, other));
  if (getOwn(other).contains(analysis.timeline.getSpan(born.site.op).begin))
    return false;
  return llvm::all_of(
      analysis.lifetimes.getLiveHolders(other.site.holder, born.site.op),
      [&](HolderId id) {
        return llvm::is_contained(born.avoided,
                                  analysis.flow.holders[id].value);
      });
}

bool stow::mayShareOffset(const FunctionAnalysis &analysis,
                          const BufferPlan &buffer) {
  const Site &site = buffer.site;
  return buffer.placement == BufferPlan::Placement::Slot &&
         !analysis.getFate(site).ordering.concurrent &&
         !hasAddressConstraint(site) &&
         !site.op->hasAttr(annotation::lifelong) &&
         !site.op->hasAttr(annotation::overlap);
}

/// For each holder, some of the slots that reach it.
static std::vector<llvm::SmallSetVector<SiteId, maxCandidates>>
findCandidates(const FunctionAnalysis &analysis, const FunctionPlan &plan,
               ArrayRef<HolderId> merges) {
  const BufferFlow &flow = analysis.flow;
  std::vector<llvm::SmallSetVector<SiteId, maxCandidates>> candidates(
      flow.holders.size());
  for (auto [id, site] : llvm::enumerate(flow.sites))
    if (mayShareOffset(analysis, plan.buffers[id]))
      candidates[site.holder].insert(id);

  // The second round follows back edges.
  for (int round = 0; round < 2; ++round)
    for (HolderId id : merges) {
      llvm::SmallSetVector<SiteId, maxCandidates> found;
      for (size_t rank : llvm::seq(maxCandidates))
        for (HolderId source : flow.holders[id].sources)
          if (rank < candidates[source].size() && found.size() < maxCandidates)
            found.insert(candidates[source][rank]);
      candidates[id] = std::move(found);
    }
  return candidates;
}

std::vector<SlotGroup> stow::coalesceSlots(const FunctionAnalysis &analysis,
                                           const FunctionPlan &plan) {
  const BufferFlow &flow = analysis.flow;
  SmallVector<HolderId> merges;
  for (auto [id, holder] : llvm::enumerate(flow.holders))
    if (!holder.sources.empty())
      merges.push_back(id);
  if (merges.empty())
    return {};
  llvm::stable_sort(merges, [&](HolderId a, HolderId b) {
    return flow.holders[a].definitionTick < flow.holders[b].definitionTick;
  });
  auto candidates = findCandidates(analysis, plan, merges);

  DenseMap<std::pair<SiteId, SiteId>, bool> verdicts;
  auto canShare = [&](SiteId a, SiteId b) {
    auto [verdict, isNew] = verdicts.try_emplace(std::minmax(a, b));
    const BufferPlan &first = plan.buffers[a], &second = plan.buffers[b];
    if (isNew)
      verdict->second = a != b && first.frame == second.frame &&
                        isBornSafely(analysis, first, second) &&
                        isBornSafely(analysis, second, first);
    return verdict->second;
  };

  std::vector<SlotGroup> groups;
  DenseMap<SlotCopy, size_t> groupOf;
  auto getGroup = [&](SlotCopy copy) {
    auto [entry, isNew] = groupOf.try_emplace(copy, groups.size());
    if (isNew)
      groups.push_back({copy});
    return entry->second;
  };
  auto tryToJoin = [&](SlotCopy a, SlotCopy b) {
    size_t into = getGroup(a), from = getGroup(b);
    if (into == from ||
        groups[into].size() + groups[from].size() > maxGroupSize)
      return;
    for (SlotCopy first : groups[into])
      for (SlotCopy second : groups[from])
        if (!canShare(first.first, second.first))
          return;
    for (SlotCopy copy : std::exchange(groups[from], {})) {
      groupOf[copy] = into;
      groups[into].push_back(copy);
    }
  };

  for (HolderId id : merges)
    for (SiteId a : candidates[id])
      for (SiteId b : candidates[id])
        if (a < b && canShare(a, b))
          for (unsigned i : llvm::seq(plan.buffers[a].avoided.size() + 1))
            for (unsigned j : llvm::seq(plan.buffers[b].avoided.size() + 1))
              tryToJoin({a, i}, {b, j});
  llvm::erase_if(groups, [](const auto &group) { return group.size() < 2; });
  return groups;
}
