//===- HeapBuffers.cpp - Frees and counts what is not planned -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/Steps.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Dialect/ByteSize.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace stow;

/// Whether several runs of the op's regions may overlap in time.
static bool mayOverlapItself(Operation *op, const Timeline &timeline) {
  if (isa<async::ExecuteOp>(op))
    return timeline.isInLoop(timeline.getSpan(op).begin);
  return !isa<RegionBranchOpInterface>(op) ||
         op->hasTrait<OpTrait::HasParallelRegion>();
}

static void planFree(const FunctionAnalysis &analysis, BufferPlan &buffer) {
  const Timeline &timeline = analysis.timeline;
  const Fate &fate = analysis.getFate(buffer.site);
  Operation *site = buffer.site.op;
  int64_t last = timeline.getSpan(site).end;
  if (!fate.alive.empty())
    last = std::max(last, fate.alive.getHull().end);
  // A task's end is known only where the enclosing block or function ends.
  bool waitsForTask = fate.ordering.usedByTask;
  bool mayFreeInBlock =
      !fate.ordering.outlivesBlock &&
      (!waitsForTask ||
       analysis.flow.holders[buffer.site.holder].targets.empty());
  if (!mayFreeInBlock && fate.ordering.outlivesTrip) {
    buffer.needsFree = false;
    return;
  }

  for (Operation *outer = site;; outer = outer->getParentOp()) {
    Block *block = outer->getBlock();
    bool endsInBlock = !block->mightHaveTerminator() ||
                       last < timeline.getSpan(&block->back()).begin;
    if (mayFreeInBlock && endsInBlock && last <= timeline.getSpan(block).end) {
      Operation *lastUser = *std::prev(
          llvm::partition_point(timeline.getOps(), [&](Operation *op) {
            return timeline.getSpan(op).begin <= last;
          }));
      buffer.freeAfter = waitsForTask ? block->back().getPrevNode()
                                      : block->findAncestorOpInBlock(*lastUser);
      buffer.trackFrom =
          outer == site && !buffer.alternatives ? nullptr : outer;
      break;
    }
    if (block->getParentOp() == analysis.function) {
      if (outer != site || !block->isEntryBlock() || buffer.alternatives)
        buffer.trackFrom = &block->getParent()->front().front();
      break;
    }
    // Runs that overlap would race on the noted addresses.
    if (mayOverlapItself(block->getParentOp(), timeline)) {
      buffer.needsFree = false;
      return;
    }
  }
  auto type = dyn_cast<MemRefType>(buffer.site.type);
  bool needsLength = buffer.mayBeReturned && buffer.isShifted;
  if ((buffer.trackFrom || needsLength) && !(type && type.isStrided()))
    buffer.needsFree = false;
  else if (needsLength &&
           !getElementStride(type.getElementType(), DataLayout::closest(site)))
    buffer.needsFree = false;
}

void stow::planFrees(const FunctionAnalysis &analysis, FunctionPlan &plan) {
  for (BufferPlan &buffer : plan.buffers) {
    buffer.needsFree &= buffer.placement == BufferPlan::Placement::Heap;
    if (buffer.needsFree)
      planFree(analysis, buffer);
  }
}

/// How many runs of `op` may overlap in time.
static std::optional<int64_t> countOverlappingRuns(FunctionAnalysis &analysis,
                                                   Operation *op) {
  std::optional<int64_t> runs = 1;
  for (Operation *outer = op->getParentOp(); runs && outer != analysis.function;
       outer = outer->getParentOp()) {
    if (!mayOverlapItself(outer, analysis.timeline))
      continue;
    std::optional<int64_t> trips =
        analysis.getBounds().getLargestTripCount(outer);
    runs = trips ? llvm::checkedMul(*runs, *trips) : std::nullopt;
  }
  return runs;
}

/// The program's own `memref.dealloc` that runs whenever the site does, or
/// null.
static Operation *findSureFree(const FunctionAnalysis &analysis,
                               const Site &site) {
  const BufferFlow &flow = analysis.flow;
  for (HolderId id :
       flow.reach(site.holder, &Holder::targets, [&](HolderId id) {
         return flow.holders[id].site.has_value();
       }))
    for (Operation *dealloc : flow.holders[id].deallocations)
      if (dealloc->getBlock() == site.op->getBlock())
        return dealloc;
  return nullptr;
}

/// A tracked address takes a descriptor and a placeholder of one element.
static constexpr int64_t bytesPerTrackedAddress = 64;

HeapUsage stow::measureHeap(FunctionAnalysis &analysis,
                            const FunctionPlan &plan, unsigned pool,
                            CalleeUsage calleeUsage) {
  const Timeline &timeline = analysis.timeline;
  const Span always{0, timeline.getNumTicks()};
  HeapUsage usage;
  using Load = HeapUsage::Load;
  SmallVector<Load, 0> &loads = usage.loads;
  int64_t sum = 0;
  auto add = [&](Operation *op, Span span, int64_t size, int64_t copies,
                 std::optional<SiteId> site = std::nullopt) {
    std::optional<int64_t> runs = countOverlappingRuns(analysis, op);
    std::optional<int64_t> bytes = llvm::checkedMul(size, copies);
    if (!runs) {
      usage.unbounded = {op, "any number of its runs may overlap"};
      return;
    }
    bytes = bytes ? llvm::checkedMul(*bytes, *runs) : bytes;
    if (!bytes || !llvm::checkedAdd(sum, *bytes)) {
      usage.unbounded = {op, "the bytes in use overflow 64 bits"};
      return;
    }
    if (*runs > 1)
      span = *timeline.getOutermostLoop(timeline.getSpan(op).begin);
    sum += *bytes;
    loads.push_back(
        {op, analysis.lifetimes.isConcurrent() ? always : span, *bytes, site});
  };

  auto addForGood = [&](Operation *op, int64_t from, int64_t size,
                        std::optional<SiteId> site) {
    if (timeline.isInLoop(from)) {
      usage.unbounded = {
          op, "a loop may allocate here again before the bytes are freed"};
      return;
    }
    int64_t before = sum;
    add(op, {from, always.end}, size, 1, site);
    bool isHandedOver = site && plan.buffers[*site].isHandedOver;
    usage.leftOver += isHandedOver ? 0 : sum - before;
  };

  for (auto [id, buffer] : llvm::enumerate(plan.buffers)) {
    if (buffer.placement == BufferPlan::Placement::Slot || buffer.pool != pool)
      continue;
    Operation *op = buffer.site.op;
    // The callee's own peak covers its results until it returns.
    Span span = timeline.getSpan(op);
    if (buffer.site.kind == Site::Kind::CallResult)
      span.begin = span.end;
    if (!buffer.size) {
      usage.unbounded = {op, unboundedSize};
      continue;
    }

    if (buffer.needsFree) {
      int64_t copies = buffer.avoided.size() + 1;
      span.end = buffer.freeAfter ? timeline.getSpan(buffer.freeAfter).end
                                  : always.end;
      if (buffer.trackFrom) {
        span.begin = timeline.getSpan(buffer.trackFrom).begin;
        add(op, span, bytesPerTrackedAddress, copies);
      }
      int64_t before = sum;
      add(op, span, *buffer.size, copies, id);
      usage.leftOver += buffer.isLostToCaller ? sum - before : 0;
    } else if (Operation *dealloc = findSureFree(analysis, buffer.site)) {
      add(op, {span.begin, timeline.getSpan(dealloc).end}, *buffer.size, 1, id);
    } else {
      addForGood(op, span.begin, *buffer.size, id);
    }
  }

  for (Operation *op : timeline.getOps())
    if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>)) {
      usage.unbounded = {op, "this op is not bufferized"};
    } else if (auto call = dyn_cast<CallOpInterface>(op)) {
      HeapUsage callee = calleeUsage(call, pool);
      Span span = timeline.getSpan(op);
      if (callee.unbounded)
        usage.unbounded = callee.unbounded;
      else if (callee.peak > 0)
        add(op, {span.begin, span.begin}, callee.peak, 1);
      if (callee.leftOver > 0)
        addForGood(op, span.end, callee.leftOver, /*site=*/std::nullopt);
    }

  usage.onlyGrows =
      !usage.unbounded && llvm::all_of(loads, [&](const Load &load) {
        return load.span.end == always.end;
      });

  SmallVector<std::pair<int64_t, int64_t>> changes;
  for (const Load &load : loads)
    changes.append(
        {{load.span.begin, load.bytes}, {load.span.end + 1, -load.bytes}});
  llvm::sort(changes);
  int64_t current = 0;
  for (auto [tick, change] : changes)
    if ((current += change) > usage.peak)
      std::tie(usage.peak, usage.peakTick) = std::pair(current, tick);
  for (const Load &load : loads)
    if (load.span.contains(usage.peakTick))
      usage.atPeak.emplace_back(load.op, load.bytes);
  return usage;
}
