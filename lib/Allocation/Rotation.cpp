//===- Rotation.cpp - Slots that take turns at a few offsets --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/Steps.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace stow;

/// The code that picks an offset grows with the square of this.
static constexpr size_t maxAvoided = 15;

namespace {
/// Slots of one frame that the flow of buffers connects.
class Family {
public:
  Family(const FunctionAnalysis &analysis, FunctionPlan &plan)
      : analysis(analysis), plan(plan) {}

  /// Lets the members take turns, if that needs fewer bytes than `groups`.
  void tryRotation();

  /// In the timeline's order.
  SmallVector<SiteId> members;
  std::vector<SlotGroup> groups;

private:
  int64_t getBirth(SiteId id) const {
    return analysis.timeline.getSpan(plan.buffers[id].site.op).begin;
  }
  /// The positions in `members` of those that are made during `span`.
  llvm::iota_range<size_t> getBornIn(Span span) const;
  SmallVector<Span> getNeededSpans(HolderId id) const;
  std::optional<std::vector<SmallVector<Value, 0>>> findLiveValues() const;
  uint64_t measurePeak(ArrayRef<SlotGroup> shared) const;

  const FunctionAnalysis &analysis;
  FunctionPlan &plan;
};
} // namespace

llvm::iota_range<size_t> Family::getBornIn(Span span) const {
  auto countBefore = [&](int64_t tick) -> size_t {
    return llvm::partition_point(
               members, [&](SiteId id) { return getBirth(id) < tick; }) -
           members.begin();
  };
  return llvm::seq(countBefore(span.begin), countBefore(span.end + 1));
}

/// A new buffer has its offset before its first use, and must keep it.
SmallVector<Span> Family::getNeededSpans(HolderId id) const {
  SmallVector<Span> spans(analysis.lifetimes.getOwnSpans(id).getSpans());
  if (!spans.empty())
    spans.front().begin =
        std::min(spans.front().begin, analysis.flow.holders[id].definitionTick);
  return spans;
}

/// For each member, the values that may hold a member's buffer when it is made.
/// Nothing if they are too many, or if one has no pointer to compare.
std::optional<std::vector<SmallVector<Value, 0>>>
Family::findLiveValues() const {
  std::vector<SmallVector<Value, 0>> live(members.size());
  auto starts = llvm::map_to_vector(
      members, [&](SiteId id) { return plan.buffers[id].site.holder; });
  for (HolderId id : analysis.flow.reach(starts, &Holder::targets)) {
    const Holder &holder = analysis.flow.holders[id];
    for (Span span : getNeededSpans(id))
      for (size_t born : getBornIn(span)) {
        if (!analysis.lifetimes.isDefinedBefore(
                id, plan.buffers[members[born]].site.op))
          continue;
        if (!isa<BaseMemRefType>(holder.value.getType()) ||
            holder.mayBePoison || live[born].size() == maxAvoided)
          return std::nullopt;
        live[born].push_back(holder.value);
      }
  }
  return live;
}

/// The most bytes that the members take at once.
uint64_t Family::measurePeak(ArrayRef<SlotGroup> shared) const {
  SmallVector<std::pair<int64_t, int64_t>> changes;
  DenseSet<SlotCopy> counted;
  auto count = [&](ArrayRef<SlotCopy> group) {
    SmallVector<Span> spans;
    int64_t size = 0;
    for (SlotCopy copy : group) {
      const BufferPlan &buffer = plan.buffers[copy.first];
      if (!counted.insert(copy).second)
        continue;
      llvm::append_range(spans, getAliveSpans(analysis, buffer).getSpans());
      size = std::max(size, *buffer.size);
    }
    for (Span span : joinSpans(std::move(spans)))
      changes.append({{span.begin, size}, {span.end + 1, -size}});
  };
  llvm::for_each(shared, count);
  for (SiteId id : members)
    for (unsigned copy : llvm::seq(plan.buffers[id].avoided.size() + 1))
      count(SlotCopy(id, copy));

  llvm::sort(changes);
  uint64_t load = 0, peak = 0;
  for (int64_t change : llvm::make_second_range(changes))
    peak = std::max(peak, load += change);
  return peak;
}

void Family::tryRotation() {
  std::optional<std::vector<SmallVector<Value, 0>>> live = findLiveValues();
  if (!live)
    return;
  auto exchangeAvoided = [&] {
    for (auto [id, values] : llvm::zip_equal(members, *live))
      std::swap(plan.buffers[id].avoided, values);
  };
  uint64_t before = measurePeak(groups);
  exchangeAvoided();

  auto hasBirth = [&](Span span) { return !getBornIn(span).empty(); };
  std::vector<SlotGroup> turns;
  for (SiteId id : members) {
    const BufferPlan &buffer = plan.buffers[id];
    // A slot with one offset owns it for as long as its own value is in use.
    // The frames of a call are made together, and have no values to avoid.
    if (buffer.site.kind != Site::Kind::Allocation
            ? getBornIn(analysis.timeline.getSpan(buffer.site.op)).size() > 1
            : buffer.avoided.empty() &&
                  llvm::any_of(getNeededSpans(buffer.site.holder), hasBirth))
      continue;
    turns.resize(std::max(turns.size(), buffer.avoided.size() + 1));
    for (unsigned copy : llvm::seq(buffer.avoided.size() + 1))
      turns[copy].emplace_back(id, copy);
  }
  if (measurePeak(turns) < before)
    groups = std::move(turns);
  else
    exchangeAvoided();
}

void stow::rotateSlots(const FunctionAnalysis &analysis, FunctionPlan &plan,
                       std::vector<SlotGroup> &groups) {
  // Whether a value is live says nothing about work on other streams.
  if (analysis.lifetimes.isConcurrent())
    return;
  const BufferFlow &flow = analysis.flow;
  llvm::MapVector<std::pair<unsigned, unsigned>, std::unique_ptr<Family>>
      families;
  auto getFamily = [&](SiteId id) -> Family & {
    const BufferPlan &buffer = plan.buffers[id];
    auto &family = families[{flow.connected[buffer.site.holder], buffer.frame}];
    if (!family)
      family = std::make_unique<Family>(analysis, plan);
    return *family;
  };
  for (auto [id, site] : llvm::enumerate(flow.sites))
    if (!flow.holders[site.holder].targets.empty() &&
        mayShareOffset(analysis, plan.buffers[id]))
      getFamily(id).members.push_back(id);
  for (SlotGroup &group : std::exchange(groups, {}))
    getFamily(group.front().first).groups.push_back(std::move(group));

  for (const auto &family : llvm::make_second_range(families)) {
    if (family->members.size() > 1)
      family->tryRotation();
    for (SlotGroup &group : family->groups)
      if (group.size() > 1)
        groups.push_back(std::move(group));
  }
}
