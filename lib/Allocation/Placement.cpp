//===- Placement.cpp - Decides which buffers become slots -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/Steps.h"
#include "Analysis/Target/Pools.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"
#include "llvm/ADT/IntEqClasses.h"

#include <map>

using namespace mlir;
using namespace stow;

using Placement = BufferPlan::Placement;

/// The innermost parallel loop round `op`, or null.
static Operation *getParallelLoop(Operation *op) {
  return op->getParentWithTrait<OpTrait::HasParallelRegion>();
}

namespace {
class Placer {
public:
  Placer(FunctionAnalysis &analysis, const CalleeSummary &summary,
         CallingContext context, ArrayRef<Pool> pools, FunctionPlan &plan)
      : analysis(analysis), flow(analysis.flow), summary(summary),
        context(context), pools(pools), plan(plan),
        layout(DataLayout::closest(analysis.function)) {}

  LogicalResult run();

private:
  LogicalResult describe(BufferPlan &buffer);
  LogicalResult measure(BufferPlan &buffer);
  Cause findEarlierTrips(BufferPlan &buffer);
  Cause findRegionObstacle(const BufferPlan &buffer);
  Cause findObstacle(BufferPlan &buffer);
  llvm::IntEqClasses group(function_ref<bool(const Fate &)> isJoined);
  bool keepGroupsWhole(const llvm::IntEqClasses &groups, bool forFrees);
  void handOverResults();
  void assignFrames(const llvm::IntEqClasses &resultGroups);

  FunctionAnalysis &analysis;
  const BufferFlow &flow;
  const CalleeSummary &summary;
  CallingContext context;
  ArrayRef<Pool> pools;
  FunctionPlan &plan;
  DataLayout layout;
};
} // namespace

LogicalResult Placer::measure(BufferPlan &buffer) {
  const Site &site = buffer.site;
  auto type = dyn_cast<MemRefType>(site.type);
  if (!type || !getElementStride(type.getElementType(), layout))
    return success();
  buffer.alignment = getElementAlignment(type.getElementType(), layout);
  if (auto alloc = dyn_cast<memref::AllocOp>(site.op))
    buffer.alignment =
        std::max<int64_t>(buffer.alignment, alloc.getAlignment().value_or(1));

  bool isContiguous = type.getLayout().isIdentity();
  if (!type.hasStaticShape() && isContiguous &&
      site.kind != Site::Kind::Workspace) {
    Value value = site.op->getResult(site.index);
    SmallVector<int64_t> proved = analysis.getBounds().getProvedShape(value);
    type = type.clone(site.kind == Site::Kind::Allocation
                          ? analysis.getBounds().getLargestShape(value)
                          : proved);
    if (type.hasStaticShape())
      for (auto [most, sure] : llvm::zip_equal(type.getShape(), proved))
        buffer.unprovedShape.push_back(most == sure ? ShapedType::kDynamic
                                                    : most);
  }
  buffer.size = getByteSize(type, layout);
  if (!buffer.size && isContiguous && type.hasStaticShape())
    return site.op->emitError("the size of ")
           << type << " in bytes overflows 64 bits";
  return success();
}

/// Finds the buffer's pool, size and alignment.
LogicalResult Placer::describe(BufferPlan &buffer) {
  const Site &site = buffer.site;
  if (site.kind == Site::Kind::Frame) {
    const CalleeSummary::Frame &frame =
        analysis.lookup(cast<CallOpInterface>(site.op))->frames[site.index];
    buffer.pool = frame.pool;
    buffer.size = frame.type.getDimSize(0);
    buffer.alignment = frame.alignment;
  } else if (site.kind == Site::Kind::CallResult) {
    const CalleeSummary::Result &result =
        analysis.lookup(cast<CallOpInterface>(site.op))->results[site.index];
    buffer.pool = result.pool;
    if (failed(measure(buffer)))
      return failure();
    buffer.size = result.size ? result.size : buffer.size;
    if (!flow.holders[site.holder].value)
      buffer.alternatives = result;
  } else {
    FailureOr<unsigned> pool =
        findPool(pools, site.op, site.type.getMemorySpace());
    if (failed(pool) || failed(measure(buffer)))
      return failure();
    buffer.pool = *pool;
    if (site.kind == Site::Kind::Workspace && !buffer.size)
      return site.op->emitError("workspace ")
             << site.type << " has no static size";
  }
  buffer.leastAlignment =
      std::max(buffer.alignment, analysis.getFate(site).alignment);
  buffer.alignment =
      std::max(buffer.leastAlignment, pools[buffer.pool].alignment);
  if (!llvm::isPowerOf2_64(buffer.leastAlignment))
    return site.op->emitError("alignment ")
           << buffer.leastAlignment << " is not a power of two";
  return success();
}

/// Lists the values that hold the site's earlier buffers when it runs again.
Cause Placer::findEarlierTrips(BufferPlan &buffer) {
  const Site &site = buffer.site;
  if (!analysis.timeline.isInLoop(analysis.timeline.getSpan(site.op).begin))
    return {};
  SmallVector<HolderId> live =
      analysis.lifetimes.getLiveHolders(site.holder, site.op);
  for (HolderId id : live) {
    buffer.avoided.push_back(flow.holders[id].value);
    if (!isa<BaseMemRefType>(buffer.avoided.back().getType()))
      return {site.op, "a loop carries it in a value that is not a memref"};
    // Comparing a poison value's address would poison the choice of an offset.
    if (flow.holders[id].mayBePoison)
      return {site.op, "a loop carries it in a value that may be poison"};
  }
  return {};
}

Cause Placer::findRegionObstacle(const BufferPlan &buffer) {
  const SpanSet &alive = analysis.getFate(buffer.site).alive;
  for (Operation *outer = buffer.site.op->getParentOp();
       outer != analysis.function; outer = outer->getParentOp()) {
    if (!isa<RegionBranchOpInterface>(outer) ||
        outer->hasTrait<OpTrait::IsIsolatedFromAbove>())
      return {outer, "an op round it does not tell how it runs its regions"};
    if (!outer->hasTrait<OpTrait::HasParallelRegion>())
      continue;
    Block *body = buffer.site.op->getBlock();
    while (body->getParentOp() != outer)
      body = body->getParentOp()->getBlock();
    if (!alive.empty() &&
        alive.getHull().end >= analysis.timeline.getSpan(&body->back()).begin)
      return {outer, "it leaves an iteration of a parallel loop"};
    if (!outer->getRegion(0).hasOneBlock() ||
        !analysis.getBounds().getLargestTripCount(outer))
      return {outer, "a parallel loop round it has no bound on its iterations"};
  }
  return {};
}

/// Why the buffer cannot be a slot. Also tells whether we can free it.
Cause Placer::findObstacle(BufferPlan &buffer) {
  const Site &site = buffer.site;
  const Fate &fate = analysis.getFate(site);
  const Ordering &ordering = fate.ordering;
  Cause otherOp{site.op, "it comes from an op other than memref.alloc"};
  // Upstream frees a clone with memref.dealloc; other allocators we do not
  // know.
  if (site.kind == Site::Kind::OtherAllocation &&
      !isa<bufferization::CloneOp>(site.op))
    return otherOp;
  if (fate.escape)
    return fate.escape;
  if (Cause carried = findEarlierTrips(buffer))
    return carried;
  buffer.needsFree = !fate.freed;
  buffer.mayBeReturned = fate.returned;
  buffer.isShifted = fate.shifted;

  if (site.kind == Site::Kind::OtherAllocation)
    return otherOp;
  if (fate.returned && !context.takesResultFrames)
    return {site.op, "the function may return it"};
  if (site.kind == Site::Kind::CallResult)
    return {site.op, "the callee allocates it"};
  if (site.kind == Site::Kind::Allocation &&
      site.op->hasAttr(annotation::external))
    return {site.op, "it is marked stow.external"};
  if (context.isRecursive)
    return {analysis.function, "its function is recursive"};
  if (!buffer.size)
    return {site.op,
            site.type.hasStaticShape() ||
                    !cast<MemRefType>(site.type).getLayout().isIdentity()
                ? "its layout or element type gives no size"
                : StringRef(unboundedSize)};
  if (Cause obstacle = findRegionObstacle(buffer))
    return obstacle;
  if (analysis.timeline.isInLoop(analysis.timeline.getSpan(site.op).begin) &&
      (ordering.racesWithNextTrip ||
       (ordering.outlivesTrip && !flow.holders[site.holder].targets.empty())))
    return {site.op, "a loop's next trip may start while it is still in use"};
  return {};
}

/// Joins each holder that `isJoined` accepts with its sources.
llvm::IntEqClasses Placer::group(function_ref<bool(const Fate &)> isJoined) {
  llvm::IntEqClasses groups(flow.holders.size());
  for (auto [id, holder] : llvm::enumerate(flow.holders))
    if (isJoined(analysis.lifetimes.getFate(id)))
      for (HolderId source : holder.sources)
        groups.join(id, source);
  return groups;
}

/// Whoever frees a value cannot tell a slot from an allocation, so a group is
/// planned whole or not at all. Tells whether a slot was given up.
bool Placer::keepGroupsWhole(const llvm::IntEqClasses &groups, bool forFrees) {
  llvm::BitVector mixed(groups.getNumClasses());
  for (const BufferPlan &buffer : plan.buffers)
    if (buffer.placement != Placement::Slot)
      mixed.set(groups[buffer.site.holder]);
  for (auto [id, holder] : llvm::enumerate(flow.holders))
    if (forFrees &&
        (holder.foreign || (!holder.site && holder.sources.empty())))
      mixed.set(groups[id]);

  bool changed = false;
  for (BufferPlan &buffer : plan.buffers)
    if (buffer.placement == Placement::Slot &&
        mixed[groups[buffer.site.holder]]) {
      buffer.placement = Placement::Heap;
      buffer.unplanned = {
          buffer.site.op,
          forFrees ? "its memref.dealloc may also free an unplanned buffer"
                   : "it shares a result with an unplanned buffer"};
      changed = true;
    }
  return changed;
}

/// Notes which returned buffers surely become the caller's, and which it cannot
/// know as its own.
void Placer::handOverResults() {
  SmallVector<HolderId> lost;
  for (Operation *exit : flow.returns)
    for (auto [operand, result] :
         llvm::zip(exit->getOperands(), summary.results)) {
      std::optional<HolderId> id = flow.findHolder(operand);
      if (id && result.mayBeNew && !result.passesOwnership())
        lost.push_back(*id);
      if (!result.fresh)
        continue;
      BufferPlan &buffer = plan.buffers[*flow.holders[*id].site];
      buffer.isHandedOver = flow.returns.size() == 1 ||
                            buffer.site.op->getBlock() == exit->getBlock();
      buffer.needsFree &= !buffer.isHandedOver;
      if (buffer.placement == Placement::Heap && plan.isEntry &&
          buffer.isHandedOver)
        buffer.placement = Placement::Result;
    }
  for (HolderId id : flow.reach(lost, &Holder::sources))
    if (std::optional<SiteId> site = flow.holders[id].site)
      plan.buffers[*site].isLostToCaller = true;
}

void Placer::assignFrames(const llvm::IntEqClasses &resultGroups) {
  DenseMap<unsigned, SmallVector<unsigned, 1>> resultsOfGroup;
  if (context.takesResultFrames)
    for (Operation *exit : flow.returns)
      for (auto [index, operand] : llvm::enumerate(exit->getOperands()))
        if (std::optional<HolderId> id = flow.findHolder(operand))
          if (auto &results = resultsOfGroup[resultGroups[*id]];
              !llvm::is_contained(results, index))
            results.push_back(index);

  // Lanes are appended as they are found, so that nested ones get a frame too.
  std::map<std::tuple<unsigned, Operation *, int>, unsigned> frames;
  for (SiteId id = 0; id < plan.buffers.size(); ++id) {
    if (plan.buffers[id].placement != Placement::Slot)
      continue;
    Site site = plan.buffers[id].site;
    unsigned pool = plan.buffers[id].pool;
    Operation *loop = getParallelLoop(site.op);
    bool isReturned =
        site.kind != Site::Kind::Lanes && analysis.getFate(site).returned;
    int group = isReturned ? int(resultGroups[site.holder]) : -1;

    auto [entry, isNew] =
        frames.try_emplace({pool, loop, group}, plan.frames.size());
    if (isNew) {
      FramePlan &frame = plan.frames.emplace_back();
      frame.pool = pool;
      frame.loop = loop;
      if (loop)
        frame.kind = FramePlan::Kind::Lane;
      else if (isReturned || context.takesScratchFrames)
        frame.kind = FramePlan::Kind::Argument;
      if (isReturned)
        frame.results = resultsOfGroup[group];
      if (loop) {
        BufferPlan &lanes = plan.buffers.emplace_back();
        lanes.site = {Site::Kind::Lanes, loop, entry->second};
        lanes.pool = pool;
      }
    }
    plan.buffers[id].frame = entry->second;
    plan.frames[entry->second].buffers.push_back(id);
  }
}

LogicalResult Placer::run() {
  for (const Site &site : flow.sites) {
    BufferPlan &buffer = plan.buffers.emplace_back();
    buffer.site = site;
    if (failed(describe(buffer)))
      return failure();
    if ((buffer.unplanned = findObstacle(buffer)))
      buffer.placement = Placement::Heap;
  }

  llvm::IntEqClasses freeGroups =
      group([](const Fate &fate) { return fate.freed; });
  llvm::IntEqClasses resultGroups =
      group([](const Fate &fate) { return fate.returned; });
  for (Operation *exit : flow.returns)
    for (auto [operand, first] :
         llvm::zip(exit->getOperands(), flow.returns.front()->getOperands()))
      if (flow.findHolder(operand) && flow.findHolder(first))
        resultGroups.join(*flow.findHolder(operand), *flow.findHolder(first));
  freeGroups.compress();
  resultGroups.compress();
  do
    keepGroupsWhole(freeGroups, /*forFrees=*/true);
  while (keepGroupsWhole(resultGroups, /*forFrees=*/false));

  handOverResults();

  llvm::BitVector planned(freeGroups.getNumClasses());
  for (const BufferPlan &buffer : plan.buffers) {
    Operation *op = buffer.site.op;
    if (buffer.placement == Placement::Slot)
      planned.set(freeGroups[buffer.site.holder]);
    if (!hasAddressConstraint(buffer.site))
      continue;
    if (buffer.placement != Placement::Slot)
      return op->emitError("cannot meet the constraints on this buffer's "
                           "address, because it cannot be planned: ")
             << buffer.unplanned.reason;
    if (!buffer.avoided.empty())
      return op->emitError("cannot meet the constraints on this buffer's "
                           "address, because a loop needs several at once");
  }
  for (auto [id, holder] : llvm::enumerate(flow.holders))
    if (planned[freeGroups[id]])
      llvm::append_range(plan.obsoleteFrees, holder.deallocations);

  assignFrames(resultGroups);
  return success();
}

LogicalResult stow::placeSites(FunctionAnalysis &analysis,
                               const CalleeSummary &summary,
                               CallingContext context, ArrayRef<Pool> pools,
                               FunctionPlan &plan) {
  return Placer(analysis, summary, context, pools, plan).run();
}
