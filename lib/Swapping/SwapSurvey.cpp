//===- SwapSurvey.cpp - Which buffers can move to the host ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Swapping/SwapSurvey.h"

#include "Allocation/Steps.h"
#include "Analysis/Target/Pools.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/IndexingMapOpInterface.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"
#include "stow/Dialect/MemoryOps.h"

#include <numeric>

using namespace mlir;
using namespace stow;

using Placement = BufferPlan::Placement;

/// A value that more others may share its bytes with is not examined.
static constexpr size_t maxAliases = 64;

bool stow::canSwapInside(Operation *op) {
  return isa<RegionBranchOpInterface>(op) &&
         !op->hasTrait<OpTrait::HasParallelRegion>() &&
         !op->hasTrait<OpTrait::IsIsolatedFromAbove>() &&
         !op->hasAttr(annotation::stream) &&
         llvm::none_of(op->getResultTypes(), isToken);
}

bool stow::overwrites(Operation *op, Value view, Value root) {
  for (Value part = view; part != root;
       part = part.getDefiningOp()->getOperand(0))
    if (!isa<memref::CastOp, memref::CollapseShapeOp, memref::ExpandShapeOp>(
            part.getDefiningOp()))
      return false;
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  auto write = effects ? effects.getEffectOnValue<MemoryEffects::Write>(view)
                       : std::nullopt;
  if (!write || !write->getEffectOnFullRegion() || mayRead(op, view))
    return false;
  // Linalg claims the full region whatever its map reaches.
  auto structured = dyn_cast<IndexingMapOpInterface>(op);
  return !structured ||
         llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
           return operand.get() != view ||
                  structured.getMatchingIndexingMap(&operand).isPermutation();
         });
}

/// Only constant globals can be in the host pool. A write through a value that
/// may point into one is meant for another buffer.
static bool isConstant(const Movable &movable) {
  return movable.livesOnHost && movable.root &&
         movable.root.getDefiningOp<memref::GetGlobalOp>();
}

/// A call that gets the buffer twice and writes it. The callee would work on a
/// copy of the host argument, which the other argument does not see.
static Operation *findCallWithAliases(const Holder &holder,
                                      SymbolTableCollection &symbols) {
  for (const Holder::Use &use : holder.uses) {
    auto call = dyn_cast<CallOpInterface>(use.op);
    if (!call || !use.changes)
      continue;
    auto callee = dyn_cast_if_present<FunctionOpInterface>(
        call.resolveCallableInTable(&symbols));
    // Other views of one buffer may lie apart.
    auto aliases =
        llvm::make_filter_range(call->getOpOperands(), [&](OpOperand &operand) {
          Value value = operand.get();
          return value == use.value || value == holder.value ||
                 (use.value == holder.value && getViewRoot(value) == use.value);
        });
    if (callee && !callee.isExternal() && llvm::hasNItemsOrMore(aliases, 2) &&
        llvm::any_of(aliases, [&](OpOperand &operand) {
          return expectsHost(operand, symbols);
        }))
      return call;
  }
  return nullptr;
}

namespace {
class Surveyor {
public:
  Surveyor(FunctionAnalysis &analysis, const FunctionPlan &plan,
           ArrayRef<Pool> pools, unsigned pool, SymbolTableCollection &symbols)
      : analysis(analysis), flow(analysis.flow), timeline(analysis.timeline),
        plan(plan), pools(pools), pool(pool), symbols(symbols),
        layout(DataLayout::closest(analysis.function)),
        survey{analysis.function, timeline, plan.isEntry} {}

  SwapSurvey run(bool mayEvict);

private:
  // These give the reason why a value cannot move, or an empty one.
  StringRef checkSources(HolderId id, Movable &movable);
  StringRef checkViews(Movable &movable);
  StringRef checkHostBuffer(HolderId id, const Movable &movable);
  StringRef pinWhileAliased(HolderId id, Movable &movable);
  StringRef describe(HolderId id, Movable &movable);

  bool hasWrittenAlias(HolderId id);
  bool staysOnHost(const Holder::Use &use);
  void listAccesses(const Holder &holder, Movable &movable);
  int64_t getFootprint(int64_t size, int64_t alignment) const;
  void addLoad(Span span, int64_t bytes);
  void removeLoad(const Movable &movable);
  void addPinsAsObstacles(Operation *maker, const Movable &movable);
  void addPlannedLoads();

  FunctionAnalysis &analysis;
  const BufferFlow &flow;
  const Timeline &timeline;
  const FunctionPlan &plan;
  ArrayRef<Pool> pools;
  unsigned pool;
  SymbolTableCollection &symbols;
  DataLayout layout;
  SwapSurvey survey;
};
} // namespace

int64_t Surveyor::getFootprint(int64_t size, int64_t alignment) const {
  offsets::SizeRule rule = pools[pool].sizeRule;
  return size == 0
             ? 0
             : llvm::alignTo(llvm::alignTo(size + rule.spare, rule.granule),
                             std::max(alignment, pools[pool].alignment));
}

void Surveyor::addLoad(Span span, int64_t bytes) {
  survey.fixedLoad[span.begin] += bytes;
  survey.fixedLoad[span.end + 1] -= bytes;
}

StringRef Surveyor::checkSources(HolderId id, Movable &movable) {
  size_t seen = 0;
  auto withinLimit = [&](HolderId) { return ++seen <= maxAliases; };
  SmallVector<HolderId> sources = flow.reach(id, &Holder::sources, withinLimit);
  for (HolderId source : sources) {
    const Holder &holder = flow.holders[source];
    if (holder.foreign || (!holder.site && holder.sources.empty()))
      return "it may be memory that is not ours";
    if (!holder.site)
      continue;
    const BufferPlan &buffer = plan.buffers[*holder.site];
    if (buffer.placement != Placement::Slot || buffer.pool != pool)
      return "it is not a slot of this pool";
    if (!buffer.avoided.empty())
      return "a loop carries it";
    if (hasAddressConstraint(buffer.site) ||
        buffer.site.op->hasAttr(annotation::lifelong) ||
        buffer.site.op->hasAttr(annotation::overlap))
      return "an annotation ties it to its place";
    movable.alignment = std::max(movable.alignment, buffer.leastAlignment);
  }
  if (sources.size() == 1)
    return {};

  // Values that descend from this one pin it. Others must be dead by now.
  Span life{flow.holders[id].definitionTick, movable.alive.getHull().end};
  SmallVector<HolderId> others = flow.reach(
      ArrayRef(sources).drop_front(), &Holder::targets,
      [&](HolderId other) { return other != id && withinLimit(id); });
  bool isShared = llvm::any_of(others, [&](HolderId other) {
    return llvm::any_of(
        analysis.lifetimes.getOwnSpans(other).getSpans(), [&](Span span) {
          return span.end > life.begin && span.begin <= life.end;
        });
  });
  if (isShared || seen > maxAliases ||
      llvm::any_of(flow.holders[id].targets, [&](HolderId target) {
        return llvm::is_contained(sources, target);
      }))
    return "another value may point into it";
  return {};
}

bool Surveyor::staysOnHost(const Holder::Use &use) {
  Operation *swap = SwapOpInterface::getAwaitedBy(use.op);
  return llvm::all_of(
      (swap ? swap : use.op)->getOpOperands(), [&](OpOperand &operand) {
        return operand.get() != use.value || expectsHost(operand, symbols);
      });
}

void Surveyor::listAccesses(const Holder &holder, Movable &movable) {
  for (const Holder::Use &use : holder.uses) {
    if (auto swap = SwapOpInterface::getAwaitedBy(use.op))
      movable.pinned.push_back(
          {timeline.getSpan(swap).begin, timeline.getSpan(use.op).end});
    // Whether or not the value that takes it is used, it must be there.
    if (use.op->hasTrait<OpTrait::IsTerminator>() &&
        use.op->getParentOp() != analysis.function)
      movable.pinned.push_back(timeline.getSpan(use.op));

    Movable::Access access{use.op, use.value};
    access.reads = !overwrites(use.op, use.value, holder.value);
    access.writes = use.changes && !isConstant(movable);
    access.onHost = movable.livesOnHost && staysOnHost(use);
    movable.accesses.push_back(access);
  }
  // What is written back must arrive before the program frees the buffer.
  if (movable.livesOnHost && !holder.value.getDefiningOp<memref::AllocOp>())
    for (Operation *free : holder.deallocations)
      movable.accesses.push_back({free, holder.value, /*reads=*/true,
                                  /*writes=*/false, /*onHost=*/true});
}

/// Whether a call's result may be one of its operands, and either of the two is
/// written once both exist.
bool Surveyor::hasWrittenAlias(HolderId id) {
  const Holder &holder = flow.holders[id];
  if (holder.site || holder.sources.empty())
    return false;
  Operation *call = holder.value.getDefiningOp();
  int64_t from = analysis.lifetimes.getFate(id).alive.getHull().begin;
  return llvm::any_of(
      flow.reach(flow.reach(id, &Holder::sources), &Holder::targets),
      [&](HolderId alias) {
        return llvm::any_of(flow.holders[alias].uses,
                            [&](const Holder::Use &use) {
                              return use.changes && use.op != call &&
                                     timeline.getSpan(use.op).end >= from;
                            });
      });
}

/// Ops get a copy instead of the buffer, and must not tell the difference.
StringRef Surveyor::checkHostBuffer(HolderId id, const Movable &movable) {
  const Holder &holder = flow.holders[id];
  if (hasWrittenAlias(id))
    return "the callee may return its operand, and that is written";
  if (llvm::any_of(holder.uses, [&](const Holder::Use &use) {
        return use.op->hasTrait<OpTrait::ReturnLike>() &&
               use.op->getParentOp() == analysis.function && !staysOnHost(use);
      }))
    return "it is returned as a result that is not in the host pool";

  bool isSlot =
      holder.site && plan.buffers[*holder.site].placement == Placement::Slot;
  if (!isSlot && llvm::any_of(holder.targets, [&](HolderId target) {
        return analysis.lifetimes.getFate(target).freed;
      }))
    return "it may be freed through another value";

  Attribute space = movable.root.getType().getMemorySpace();
  if (space != pools[pool].space &&
      llvm::any_of(holder.uses, [&](const Holder::Use &use) {
        return cast<BaseMemRefType>(use.value.getType()).getMemorySpace() ==
                   space &&
               (!use.isAccess() || isa<CallOpInterface>(use.op)) &&
               !staysOnHost(use);
      }))
    return "it is passed on, and its copy has another memory space";
  return {};
}

/// Each view has to be made again on the buffer's new place.
StringRef Surveyor::checkViews(Movable &movable) {
  DenseSet<Value> seen = {movable.root};
  for (const Movable::Access &access : movable.accesses)
    for (Value view = access.view; seen.insert(view).second;) {
      Operation *op = view.getDefiningOp();
      if (!isMemoryEffectFree(op) || op->getNumRegions() > 0 ||
          llvm::count_if(op->getOperandTypes(), mayHoldBuffer) > 1)
        return "a view of it cannot be made again";
      if (auto assumption = dyn_cast<memref::AssumeAlignmentOp>(op))
        movable.alignment =
            std::max<int64_t>(movable.alignment, assumption.getAlignment());
      view = getViewedOperand(op).first->get();
    }
  return {};
}

StringRef Surveyor::pinWhileAliased(HolderId id, Movable &movable) {
  Block *home = movable.getHome();
  for (HolderId target : flow.holders[id].targets) {
    const Fate &fate = analysis.lifetimes.getFate(target);
    if (fate.alive.empty())
      continue;
    if (fate.returned)
      return "the function may return it";

    // An alias outside the block is made by the block's terminator.
    Value alias = flow.holders[target].value;
    Operation *maker = alias.getDefiningOp();
    maker = home->findAncestorOpInBlock(
        maker ? *maker : *alias.getParentBlock()->getParentOp());
    Operation *last = &home->back();
    int64_t from = timeline.getSpan(maker ? maker : last).begin;
    Span hull = fate.alive.getHull();
    if (hull.begin >= from && hull.end < timeline.getSpan(last).begin)
      last = home->findAncestorOpInBlock(**std::prev(
          llvm::partition_point(timeline.getOps(), [&](Operation *op) {
            return timeline.getSpan(op).begin <= hull.end;
          })));
    bool writes = fate.changed && !isConstant(movable);
    if (last == &home->back() && writes && movable.livesOnHost)
      return "it leaves its block in a value that is written";
    movable.pinned.push_back({from, timeline.getSpan(last).end});
    movable.accesses.push_back({last, Value(), /*reads=*/true, writes});
  }
  llvm::stable_sort(movable.accesses, [&](const Movable::Access &a,
                                          const Movable::Access &b) {
    return timeline.getSpan(a.op).begin < timeline.getSpan(b.op).begin;
  });
  return {};
}

StringRef Surveyor::describe(HolderId id, Movable &movable) {
  const Holder &holder = flow.holders[id];
  const Fate &fate = analysis.lifetimes.getFate(id);
  movable.alive = fate.alive;
  if (!movable.root || !movable.root.getType().getLayout().isIdentity())
    return "its layout is not the identity";
  if (fate.escape)
    return fate.escape.reason;
  if (fate.ordering.concurrent &&
      (!movable.livesOnHost || (fate.changed && !isConstant(movable))))
    return "other streams or tasks use it";
  if (!holder.block->mightHaveTerminator())
    return "its block has no terminator";

  if (movable.livesOnHost) {
    if (StringRef reason = checkHostBuffer(id, movable); !reason.empty())
      return reason;
  } else {
    if (fate.returned)
      return "it is a result";
    for (Operation *outer = holder.block->getParentOp();
         outer != analysis.function; outer = outer->getParentOp())
      if (!canSwapInside(outer))
        return "it is inside an op that cannot hold swaps";
    if (StringRef reason = checkSources(id, movable); !reason.empty())
      return reason;
  }

  MemRefType type = movable.root.getType();
  movable.largestShape =
      type.hasStaticShape()
          ? SmallVector<int64_t>(type.getShape())
          : analysis.getBounds().getLargestShape(movable.root);
  std::optional<int64_t> size =
      getByteSize(type.clone(movable.largestShape), layout);
  // Without a size a host buffer's copy stays unplanned, which a budget
  // refuses.
  if ((!size && !movable.livesOnHost) || size > offsets::maxBytes >> 8)
    return unboundedSize;
  movable.contents = size.value_or(0);

  if (StringRef reason = checkViews(movable); !reason.empty())
    return reason;
  movable.size = getFootprint(movable.contents, movable.alignment);
  movable.isSpread =
      llvm::any_of(movable.accesses, [&](const Movable::Access &access) {
        return !holder.block->findAncestorOpInBlock(*access.op);
      });
  if (movable.isSpread && !holder.targets.empty())
    return "several blocks use it, and other values may point into it";
  // A copy made inside a loop could still be in use on the next trip.
  if (fate.ordering.concurrent)
    for (const Movable::Access &access : movable.accesses)
      if (Operation *outer = holder.block->findAncestorOpInBlock(*access.op);
          outer && outer != access.op && !access.onHost)
        movable.pinned.push_back(timeline.getSpan(outer));
  return pinWhileAliased(id, movable);
}

/// Once its bytes leave its block in another value, they are fixed load again.
void Surveyor::removeLoad(const Movable &movable) {
  Span home = timeline.getSpan(movable.getHome());
  for (Span span : movable.alive.getSpans()) {
    if (!movable.isSpread)
      span = {std::max(span.begin, home.begin),
              std::min(span.end, home.end - 1)};
    if (span.begin <= span.end)
      addLoad(span, -movable.size);
  }
}

void Surveyor::addPinsAsObstacles(Operation *maker, const Movable &movable) {
  SpanSet pins;
  for (Span span : movable.pinned)
    pins.add(span);
  for (Span span : pins.getSpans())
    survey.obstacles.push_back(
        {maker, span, movable.size, "another value may point into it"});
}

void Surveyor::addPlannedLoads() {
  Span always{0, timeline.getNumTicks() - 1};
  // The caller counts the results of a private function.
  addLoad(always, plan.heap[pool].peak + plan.counted[pool]);
  // Slots that pick their offsets may share them. By offset and bytes.
  llvm::MapVector<std::pair<int64_t, int64_t>, SmallVector<Span>> picked;
  for (const BufferPlan &buffer : plan.buffers) {
    if (buffer.pool != pool || !buffer.size)
      continue;
    if (buffer.placement == Placement::Result) {
      survey.unwritten.front() += *buffer.size;
      survey.unwritten[analysis.getFate(buffer.site).alive.getHull().begin] -=
          *buffer.size;
    }
    if (buffer.placement != Placement::Slot ||
        !plan.frames[buffer.frame].isScratch())
      continue;
    int64_t bytes = getFootprint(*buffer.size, buffer.alignment);
    if (buffer.site.kind == Site::Kind::Lanes) {
      addLoad(buffer.alive, bytes);
      continue;
    }
    SpanSet spans = getAliveSpans(analysis, buffer);
    if (buffer.site.op->hasAttr(annotation::lifelong))
      spans.add(always);
    if (buffer.avoided.empty())
      for (Span span : spans.getSpans())
        addLoad(span, bytes);
    else
      for (int64_t offset : buffer.offsets)
        llvm::append_range(picked[{offset, bytes}], spans.getSpans());
  }
  for (auto &[place, spans] : picked)
    for (Span span : joinSpans(std::move(spans)))
      addLoad(span, place.second);

  DenseSet<Operation *> passesFrame;
  for (const Site &site : flow.sites)
    if (site.kind == Site::Kind::Frame &&
        flow.holders[site.holder].targets.empty())
      passesFrame.insert(site.op);
  for (Operation *op : timeline.getOps())
    if (auto call = dyn_cast<CallOpInterface>(op))
      if (Operation *callee = call.resolveCallableInTable(&symbols))
        survey.calls.push_back(
            {callee, passesFrame.contains(op) ? timeline.getSpan(op) : always,
             !passesFrame.contains(op)});
}

SwapSurvey Surveyor::run(bool mayEvict) {
  survey.fixedLoad.resize(timeline.getNumTicks() + 1);
  survey.unwritten = survey.fixedLoad;
  addPlannedLoads();

  for (auto [id, holder] : llvm::enumerate(flow.holders)) {
    if (!holder.value || holder.uses.empty() ||
        !isa<BaseMemRefType>(holder.value.getType()))
      continue;
    if (Operation *call = findCallWithAliases(holder, symbols))
      survey.failure = {call, "the callee gets it twice, and writes it"};
    Movable movable{dyn_cast<TypedValue<MemRefType>>(holder.value)};
    movable.livesOnHost = isOnHost(holder.value, symbols);
    if (!movable.livesOnHost && !mayEvict)
      continue;
    listAccesses(holder, movable);
    Attribute space =
        cast<BaseMemRefType>(holder.value.getType()).getMemorySpace();
    auto onDevice = llvm::find_if(
        movable.accesses, [](const auto &access) { return !access.onHost; });
    if (onDevice == movable.accesses.end() ||
        (movable.livesOnHost && findDevicePool(pools, space) != pool))
      continue;

    Operation *firstUser = onDevice->op;
    StringRef reason = describe(id, movable);

    if (reason.empty()) {
      if (!movable.livesOnHost)
        removeLoad(movable);
      if (holder.site && !holder.targets.empty())
        addPinsAsObstacles(flow.sites[*holder.site].op, movable);
      survey.movables.push_back(std::move(movable));
    } else if (movable.livesOnHost) {
      survey.failure = {firstUser, reason};
    } else if (holder.site) {
      const BufferPlan &buffer = plan.buffers[*holder.site];
      if (buffer.placement == Placement::Slot && buffer.pool == pool)
        survey.obstacles.push_back(
            {buffer.site.op, buffer.alive, *buffer.size, reason});
    }
  }

  for (std::vector<int64_t> *loads : {&survey.fixedLoad, &survey.unwritten})
    std::partial_sum(loads->begin(), loads->end(), loads->begin());
  for (int64_t &load : survey.fixedLoad)
    load = std::max<int64_t>(load, 0);
  return std::move(survey);
}

SwapSurvey stow::surveySwaps(FunctionAnalysis &analysis,
                             const FunctionPlan &plan, ArrayRef<Pool> pools,
                             unsigned pool, bool mayEvict,
                             SymbolTableCollection &symbols) {
  return Surveyor(analysis, plan, pools, pool, symbols).run(mayEvict);
}
