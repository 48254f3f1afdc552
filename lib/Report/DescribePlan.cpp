//===- DescribePlan.cpp - From a plan to its JSON and page ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/DescribePlan.h"

#include "Dialect/ValueKinds.h"
#include "Report/AliasFacts.h"
#include "Report/PlanFacts.h"
#include "Report/RerunFacts.h"
#include "Report/Traffic.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stow;

using Placement = BufferPlan::Placement;

namespace {
class FunctionDescriber {
public:
  FunctionDescriber(const ModulePlan &module, const FunctionPlan &plan,
                    DenseMap<Type, std::string> &typeNames)
      : module(module), plan(plan), uses(plan.function), typeNames(typeNames),
        indexOfSite(plan.buffers.size()) {}

  view::Function run(const StageLog &log,
                     const std::optional<SwapFacts> &swaps);

private:
  const std::string &getName(Type type);
  view::Buffer &add(view::Pool &pool, StringRef kind, Location loc,
                    int64_t size, Span span);
  void addSource(view::Buffer &buffer, Type type, Value value);
  void addSite(view::Pool &pool, SiteId id, int64_t size, Span span);
  void addHeap(view::Pool &pool, unsigned index);
  void addGiven(view::Pool &pool, unsigned index);
  void addSlots(view::Pool &pool, unsigned index);
  view::Swaps describe(const SwapFacts &facts);
  Span getWholeRun() const { return {0, uses.timeline.getNumTicks() - 1}; }

  const ModulePlan &module;
  const FunctionPlan &plan;
  BufferUses uses;
  DenseMap<Type, std::string> &typeNames;
  view::Function result;
  /// Where each buffer stands in its pool's list.
  std::vector<size_t> indexOfSite;
  DenseMap<Value, std::pair<size_t, size_t>> placeOfValue;
};
} // namespace

const std::string &FunctionDescriber::getName(Type type) {
  std::string &name = typeNames[type];
  if (name.empty())
    name = llvm::formatv("{0}", type);
  return name;
}

view::Buffer &FunctionDescriber::add(view::Pool &pool, StringRef kind,
                                     Location loc, int64_t size, Span span) {
  view::Buffer &buffer = pool.buffers.emplace_back();
  buffer.kind = kind;
  buffer.name = Origin{loc}.getLayer();
  buffer.location = formatPlace(loc);
  buffer.size = size;
  buffer.lower = span.begin;
  buffer.upper = span.end + 1;
  return buffer;
}

/// `buffer` is the last one of the last pool. `value` may be null.
void FunctionDescriber::addSource(view::Buffer &buffer, Type type,
                                  Value value) {
  if (type)
    buffer.type = getName(type);
  if (!value)
    return;
  for (Operation *writer : uses.getWriters(value))
    if (StringRef name = writer->getName().getStringRef();
        !llvm::is_contained(buffer.writtenBy, name))
      buffer.writtenBy.push_back(name.str());
  buffer.isRecomputed = uses.isRecomputed(value);
  placeOfValue[value] = {result.pools.size() - 1,
                         result.pools.back().buffers.size() - 1};
}

void FunctionDescriber::addSite(view::Pool &pool, SiteId id, int64_t size,
                                Span span) {
  const Site &site = plan.buffers[id].site;
  indexOfSite[id] = pool.buffers.size();
  view::Buffer &buffer = add(pool, getKindName(plan.buffers[id], uses),
                             getOrigin(site, uses).loc, size, span);
  buffer.op = site.op->getName().getStringRef();
  addSource(buffer, site.type, getValue(site));
}

void FunctionDescriber::addHeap(view::Pool &pool, unsigned index) {
  const HeapUsage &heap = plan.heap[index];
  for (const HeapUsage::Load &load : heap.loads)
    if (load.site)
      addSite(pool, *load.site, load.bytes, load.span);
    else
      add(pool, isa<CallOpInterface>(load.op) ? "callee" : "unplanned",
          load.op->getLoc(), load.bytes, load.span)
          .op = load.op->getName().getStringRef();
  // The global arenas of callees.
  for (auto [op, bytes] : heap.atPeak)
    if (auto callee = dyn_cast<FunctionOpInterface>(op))
      add(pool, "callee", op->getLoc(), bytes, getWholeRun()).name =
          callee.getName();
}

/// Adds what counts although the function does not allocate it.
void FunctionDescriber::addGiven(view::Pool &pool, unsigned index) {
  for (auto [argument, bytes] : getOutParameters(module, plan, index))
    addSource(add(pool, "result", argument.getLoc(), bytes, getWholeRun()),
              argument.getType(), argument);
  if (plan.counted[index] > 0)
    add(pool, "counted on request", plan.function->getLoc(),
        plan.counted[index], getWholeRun());
}

void FunctionDescriber::addSlots(view::Pool &pool, unsigned index) {
  // For each frame other than the arena, the buffer that holds it.
  SmallVector<std::optional<size_t>> holders(plan.frames.size());
  for (auto [frame, holder] : llvm::zip_equal(plan.frames, holders))
    if (frame.pool == index && !frame.results.empty()) {
      holder = pool.buffers.size();
      add(pool, "caller's frame", plan.function->getLoc(), frame.size,
          getWholeRun());
    }

  SmallVector<size_t> donors;
  for (const Donor &donor : plan.donors) {
    donors.push_back(pool.buffers.size());
    if (donor.pool == index)
      add(pool, "donated argument", donor.argument.getLoc(), donor.size,
          {0, std::max<int64_t>(donor.freeFrom - 1, 0)});
  }
  SmallVector<SiteId> slots;
  for (auto [id, slot] : llvm::enumerate(plan.buffers)) {
    if (slot.placement != Placement::Slot || slot.pool != index)
      continue;
    slots.push_back(id);
    if (slot.site.kind == Site::Kind::Lanes)
      holders[slot.site.index] = pool.buffers.size();
    addSite(pool, id, *slot.size, slot.alive);
    pool.buffers.back().offsets = slot.offsets;
    for (Span gap : slot.idle)
      pool.buffers.back().gaps.push_back({gap.begin, gap.end + 1});
  }
  for (SiteId id : slots) {
    const BufferPlan &slot = plan.buffers[id];
    pool.buffers[indexOfSite[id]].inside = slot.donor ? donors[*slot.donor]
                                           : slot.lender
                                               ? indexOfSite[*slot.lender]
                                               : holders[slot.frame];
  }
}

view::Swaps FunctionDescriber::describe(const SwapFacts &facts) {
  const Timing &timing = facts.timing;
  view::Swaps swaps{timing.bytesToHost, timing.bytesFromHost, timing.seconds,
                    timing.secondsWithoutSwaps, facts.lowerBound};
  for (Timing::Copy copy : timing.copies) {
    bool isToHost = isa<SwapOutOp>(*copy.op);
    Value device = isToHost ? copy.op.getSource() : copy.op.getTarget();
    swaps.copies.push_back({isToHost, getName(device.getType()),
                            formatPlace(copy.op.getLoc()), copy.bytes,
                            uses.timeline.getSpan(copy.op).begin,
                            uses.timeline.getSpan(copy.op.getWait()).end + 1,
                            copy.start, copy.end, copy.stall});
    if (auto place = placeOfValue.find(getViewRoot(device));
        place != placeOfValue.end())
      swaps.copies.back().buffer = place->second;
  }
  swaps.tensors = describeTraffic(timing);
  swaps.nests = describeNests(timing);
  return swaps;
}

view::Function FunctionDescriber::run(const StageLog &log,
                                      const std::optional<SwapFacts> &swaps) {
  FunctionOpInterface function = plan.function;
  result.name = function.getName();
  result.location = formatPlace(function.getLoc());
  result.isEntry = plan.isEntry;
  if (plan.isEntry)
    result.seconds =
        swaps ? swaps->timing.seconds : predictTiming(function).seconds;
  for (auto [index, source] : llvm::enumerate(module.pools)) {
    view::Pool &pool = result.pools.emplace_back();
    pool.name = source.name.str();
    if (!plan.heap[index].unbounded)
      pool.total = getBudgetedBytes(module, plan, index);
    if (const FramePlan *frame = plan.getScratch(index))
      pool.arena = {frame->size, frame->alignment, frame->lowerBound};
    if (plan.isEntry) {
      pool.capacity = source.capacity;
      for (auto [begin, end] : source.reserved)
        pool.reserved.emplace_back(begin, end);
    }
    pool.stages = log.getStages(module, plan, index);
    addGiven(pool, index);
    addHeap(pool, index);
    addSlots(pool, index);
  }
  for (const BufferPlan &buffer : plan.buffers)
    if (buffer.placement == Placement::Heap)
      result.unplanned.push_back({getName(buffer.site.type),
                                  formatPlace(buffer.site.op->getLoc()),
                                  buffer.unplanned.reason.str()});
  result.notCounted = getNotCounted(module, plan);
  result.unsplit = log.getUnsplit(function.getName());
  result.reruns = describeReruns(function);
  result.aliases = describeAliases(function);
  result.suggestedAliases = suggestAliases(function);
  if (swaps)
    result.swaps = describe(*swaps);
  return std::move(result);
}

view::Plan stow::describePlan(const ModulePlan &plan, const StageLog &log) {
  view::Plan described;
  DenseMap<Type, std::string> typeNames;
  for (auto [function, swaps] :
       llvm::zip_equal(plan.functions, getSwapFacts(plan)))
    described.functions.push_back(
        FunctionDescriber(plan, function, typeNames).run(log, swaps));
  return described;
}
