//===- BufferFlow.cpp - Where buffers are made, go and are used -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Buffers/BufferFlow.h"

#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "stow/Dialect/Interfaces.h"
#include "stow/Dialect/MemoryOps.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace stow;

namespace {
class FlowBuilder {
public:
  FlowBuilder(BufferFlow &flow, FunctionOpInterface function,
              const Timeline &timeline, SummaryLookup lookup)
      : flow(flow), function(function), timeline(timeline), lookup(lookup) {}

  void visit(Operation *op);

private:
  HolderId getHolder(Value value);
  bool isTracked(Value value) const {
    return mayHoldBuffer(value.getType()) || flow.holderOfValue.contains(value);
  }
  SiteId addSite(Site::Kind kind, Operation *op, unsigned index, Type type,
                 Value value = {});
  void addEdge(HolderId source, HolderId target);
  void addUse(OpOperand &operand, bool reads, bool writes);
  void forward(OpOperand &operand, Value target);
  void escape(OpOperand &operand, StringRef reason);

  void visitControlFlow(Operation *op);
  void visitCall(CallOpInterface call, const CalleeSummary &callee);
  void visitWait(Operation *wait, SwapOpInterface swap);
  void visitByEffects(Operation *op);
  void aliasResults(OpOperand &operand, Operation *op, bool takesAddress);

  BufferFlow &flow;
  FunctionOpInterface function;
  const Timeline &timeline;
  SummaryLookup lookup;
  RegionBranchSuccessorMapping regionFlow;
  /// The operands of the current op that have been explained.
  llvm::SmallBitVector explained;
};
} // namespace

HolderId FlowBuilder::getHolder(Value value) {
  auto [entry, isNew] =
      flow.holderOfValue.try_emplace(value, flow.holders.size());
  if (isNew) {
    Holder &holder = flow.holders.emplace_back();
    holder.value = value;
    holder.definitionTick = timeline.getDefinitionTick(value);
    holder.block = value.getParentBlock();
  }
  return entry->second;
}

SiteId FlowBuilder::addSite(Site::Kind kind, Operation *op, unsigned index,
                            Type type, Value value) {
  HolderId id = value ? getHolder(value) : flow.holders.size();
  if (!value) {
    Holder &holder = flow.holders.emplace_back();
    holder.definitionTick = timeline.getSpan(op).begin;
    holder.block = op->getBlock();
    holder.uses.push_back({op, Value(), /*reads=*/true, /*writes=*/true});
  }
  flow.holders[id].site = flow.sites.size();
  flow.sites.push_back({kind, op, index, cast<BaseMemRefType>(type), id});
  return flow.sites.size() - 1;
}

void FlowBuilder::addEdge(HolderId source, HolderId target) {
  flow.holders[source].targets.push_back(target);
  flow.holders[target].sources.push_back(source);
}

void FlowBuilder::addUse(OpOperand &operand, bool reads, bool writes) {
  Operation *op = operand.getOwner();
  HolderId id = getHolder(operand.get());
  flow.holders[id].uses.push_back({op, operand.get(), reads, writes});
  explained.set(operand.getOperandNumber());
  if (auto needs = dyn_cast<MemoryNeedsOpInterface>(op))
    flow.holders[id].alignment = std::max(flow.holders[id].alignment,
                                          needs.getOperandAlignment(operand));

  // An unknown op may run its body later, so its handles keep the buffer.
  Operation *home = operand.get().getParentRegion()->getParentOp();
  for (Operation *outer = op->getParentOp(); outer != home;
       outer = outer->getParentOp()) {
    if (isa<RegionBranchOpInterface>(outer))
      continue;
    for (Value result : outer->getResults())
      if (mayHoldBuffer(result.getType()))
        addEdge(id, getHolder(result));
  }
}

void FlowBuilder::forward(OpOperand &operand, Value target) {
  if (!mayHoldBuffer(target.getType()))
    return escape(operand, "its address travels as an integer");
  addUse(operand, /*reads=*/false, /*writes=*/false);
  HolderId source = getHolder(operand.get());
  addEdge(source, getHolder(target));
}

void FlowBuilder::escape(OpOperand &operand, StringRef reason) {
  addUse(operand, /*reads=*/true, /*writes=*/true);
  flow.holders[getHolder(operand.get())].escape = {operand.getOwner(), reason};
}

void FlowBuilder::visitControlFlow(Operation *op) {
  if (auto branch = dyn_cast<RegionBranchOpInterface>(op))
    branch.getSuccessorOperandInputMapping(regionFlow);
  auto branch = dyn_cast<BranchOpInterface>(op);
  auto select = dyn_cast<SelectLikeOpInterface>(op);
  bool isReturn = op->getParentOp() == function &&
                  op->getNumSuccessors() == 0 &&
                  op->hasTrait<OpTrait::IsTerminator>();
  if (isReturn)
    flow.returns.push_back(op);

  for (OpOperand &operand : op->getOpOperands()) {
    if (!isTracked(operand.get()))
      continue;
    if (isReturn) {
      if (!isa<BaseMemRefType>(operand.get().getType()) ||
          op->getOperandTypes() != function.getResultTypes())
        escape(operand, "a handle to it is returned");
      else
        addUse(operand, /*reads=*/false, /*writes=*/false);
      flow.holders[getHolder(operand.get())].returned = true;
    } else if (select && mayHoldBuffer(op->getResult(0).getType())) {
      forward(operand, op->getResult(0));
    } else if (branch) {
      if (auto target =
              branch.getSuccessorBlockArgument(operand.getOperandNumber()))
        forward(operand, *target);
    } else {
      for (Value target : regionFlow.lookup(&operand))
        forward(operand, target);
    }
  }
  if (select && mayHoldBuffer(op->getResult(0).getType()))
    getHolder(op->getResult(0));
}

void FlowBuilder::visitCall(CallOpInterface call, const CalleeSummary &callee) {
  MutableArrayRef<OpOperand> operands = call.getArgOperandsMutable();
  for (auto [operand, argument] : llvm::zip(operands, callee.arguments)) {
    if (!isTracked(operand.get()))
      continue;
    if (argument.escapes || !mayHoldBuffer(operand.get().getType()))
      escape(operand, "a callee may free it or keep it");
    else
      addUse(operand, /*reads=*/true, /*writes=*/true);
    Holder &holder = flow.holders[getHolder(operand.get())];
    holder.alignment = std::max(holder.alignment, argument.alignment);
    holder.uses.back().changes = argument.changes;
  }

  llvm::SmallBitVector inFrame(call->getNumResults());
  for (auto [index, frame] : llvm::enumerate(callee.frames)) {
    SiteId site = addSite(Site::Kind::Frame, call, index, frame.type);
    for (unsigned result : frame.results) {
      HolderId target = getHolder(call->getResult(result));
      addEdge(flow.sites[site].holder, target);
      if (frame.isWholeResult)
        flow.holders[target].site = site;
      inFrame.set(result);
    }
  }

  for (auto [value, result] : llvm::zip(call->getResults(), callee.results)) {
    if (!mayHoldBuffer(value.getType()))
      continue;
    HolderId target = getHolder(value);
    unsigned index = value.getResultNumber();
    if (!inFrame[index] && (result.fresh || result.passesOwnership())) {
      bool isAlwaysNew = result.fresh || !result.hasAlternatives();
      SiteId site = addSite(Site::Kind::CallResult, call, index,
                            value.getType(), isAlwaysNew ? value : Value());
      if (!isAlwaysNew)
        addEdge(flow.sites[site].holder, target);
    }
    if (!inFrame[index])
      for (unsigned earlier : result.earlierResults)
        addEdge(getHolder(call->getResult(earlier)), target);
    flow.holders[target].foreign = result.foreign;
    flow.holders[target].isShifted = result.isShifted;
    for (unsigned argument : result.arguments)
      addEdge(getHolder(operands[argument].get()), target);
  }
}

/// Assumes that all that `op` defines may point into `operand`.
void FlowBuilder::aliasResults(OpOperand &operand, Operation *op,
                               bool takesAddress) {
  SmallVector<Value> targets(op->getResults());
  for (Region &region : op->getRegions())
    if (!region.empty())
      llvm::append_range(targets, region.getArguments());
  for (Value target : targets) {
    Type type = target.getType();
    if (!mayHoldBuffer(type) && !(takesAddress && mayHoldAddress(type)))
      continue;
    HolderId source = getHolder(operand.get()), id = getHolder(target);
    if (flow.holders[id].site)
      continue;
    addEdge(source, id);
    flow.holders[id].foreign = true;
  }
}

void FlowBuilder::visitByEffects(Operation *op) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  auto effectful = dyn_cast<MemoryEffectOpInterface>(op);
  if (effectful)
    effectful.getEffects(effects);
  auto has = [&](auto kind, Value value) {
    return llvm::any_of(effects, [&](const auto &effect) {
      return isa<decltype(kind)>(effect.getEffect()) &&
             effect.getValue() == value;
    });
  };

  for (const auto &effect : effects) {
    auto result = dyn_cast_if_present<OpResult>(effect.getValue());
    if (isa<MemoryEffects::Allocate>(effect.getEffect()) && result &&
        result.getOwner() == op && isa<BaseMemRefType>(result.getType()) &&
        !isa<SideEffects::AutomaticAllocationScopeResource>(
            effect.getResource()))
      addSite(isa<memref::AllocOp>(op) ? Site::Kind::Allocation
                                       : Site::Kind::OtherAllocation,
              op, result.getResultNumber(), result.getType(), result);
  }

  bool isPure = effectful && effects.empty();
  bool writesAnOperand = llvm::any_of(op->getOperands(), [&](Value value) {
    return has(MemoryEffects::Write(), value);
  });
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    if (explained[operand.getOperandNumber()] || !isTracked(value))
      continue;
    bool reads = has(MemoryEffects::Read(), value);
    bool writes = has(MemoryEffects::Write(), value);
    if (isa<memref::DeallocOp>(op)) {
      flow.holders[getHolder(value)].deallocations.push_back(op);
    } else if (has(MemoryEffects::Free(), value) ||
               isa<bufferization::DeallocOp, memref::ReallocOp>(op)) {
      escape(operand, "an op other than memref.dealloc may free it");
    } else if (isa<memref::DmaStartOp, affine::AffineDmaStartOp>(op)) {
      escape(operand, "a DMA uses it for an unknown time");
    } else if (op->getNumSuccessors() > 0) {
      escape(operand, "an unknown branch takes it");
    } else if (!reads && !writes && writesAnOperand &&
               !(isa<DestinationStyleOpInterface>(op) &&
                 isa<ShapedType>(value.getType()))) {
      escape(operand, "it is stored in memory");
    } else {
      // Where no effect is declared, reading is the least that we must assume.
      addUse(operand, reads || !writes, writes || !effectful);
      flow.holders[getHolder(value)].uses.back().changes = mayWrite(op, value);
      if (isa<ViewLikeOpInterface>(op) && !isPure)
        continue;
      aliasResults(operand, op, /*takesAddress=*/isPure);
      if (op->hasTrait<OpTrait::IsTerminator>())
        aliasResults(operand, op->getParentOp(), /*takesAddress=*/false);
    }
  }
}

/// A copy may run at any time up to its wait.
void FlowBuilder::visitWait(Operation *wait, SwapOpInterface swap) {
  for (auto [end, writes] :
       {std::pair(swap.getSource(), false), std::pair(swap.getTarget(), true)})
    flow.holders[getHolder(end)].uses.push_back({wait, end, !writes, writes});
}

void FlowBuilder::visit(Operation *op) {
  if (auto swap = SwapOpInterface::getAwaitedBy(op))
    return visitWait(op, swap);
  if (readsOnlyShape(op))
    return;
  explained.clear();
  explained.resize(op->getNumOperands());

  if (auto [source, view] = getViewedOperand(op); source) {
    HolderId id = getHolder(source->get());
    flow.holderOfValue[view] = id;
    explained.set(source->getOperandNumber());
    // Upstream's other views keep the pointer, and change the offset instead.
    flow.holders[id].isShifted |=
        isa<memref::ViewOp>(op) ||
        !isa_and_present<memref::MemRefDialect>(op->getDialect());
  }
  if (auto needs = dyn_cast<MemoryNeedsOpInterface>(op))
    for (auto [index, type] : llvm::enumerate(needs.getWorkspaceTypes()))
      addSite(Site::Kind::Workspace, op, index, type);
  visitControlFlow(op);
  if (auto call = dyn_cast<CallOpInterface>(op))
    if (const CalleeSummary *callee = lookup(call))
      visitCall(call, *callee);
  visitByEffects(op);
}

BufferFlow::BufferFlow(FunctionOpInterface function, const Timeline &timeline,
                       SummaryLookup lookup) {
  FlowBuilder builder(*this, function, timeline, lookup);
  for (Operation *op : timeline.getOps())
    builder.visit(op);

  for (Holder &holder : holders)
    if (!holder.site && holder.sources.empty())
      holder.foreign = !isa<BlockArgument>(holder.value) ||
                       holder.block != &function.front();

  connected.grow(holders.size());
  for (auto [id, holder] : llvm::enumerate(holders))
    for (HolderId source : holder.sources)
      connected.join(id, source);
  connected.compress();

  SmallVector<HolderId> constants;
  for (auto [id, holder] : llvm::enumerate(holders))
    if (holder.value && matchPattern(holder.value, m_Constant()))
      constants.push_back(id);
  for (HolderId id : reach(constants, &Holder::targets))
    holders[id].mayBePoison = true;
}

std::optional<HolderId> BufferFlow::findHolder(Value value) const {
  auto entry = holderOfValue.find(value);
  if (entry == holderOfValue.end())
    return std::nullopt;
  return entry->second;
}

/// The holders in the order in which a search along `sources` leaves them.
static SmallVector<HolderId> getPostOrder(ArrayRef<Holder> holders) {
  SmallVector<HolderId> order;
  llvm::BitVector seen(holders.size());
  SmallVector<std::pair<HolderId, ArrayRef<HolderId>>> stack;
  auto enter = [&](HolderId id) {
    if (!seen[id])
      stack.emplace_back(id, holders[id].sources);
    seen.set(id);
  };
  for (HolderId root : llvm::seq<HolderId>(holders.size()))
    for (enter(root); !stack.empty();)
      if (stack.back().second.empty())
        order.push_back(stack.pop_back_val().first);
      else
        enter(stack.back().second.consume_front());
  return order;
}

/// Kosaraju's algorithm finds each cycle after all that it leads to, so every
/// edge is followed once.
void BufferFlow::propagateBackward(
    function_ref<void(HolderId, HolderId)> merge) const {
  llvm::BitVector done(holders.size());
  SmallVector<HolderId> order = getPostOrder(holders);
  for (HolderId first : llvm::reverse(order)) {
    if (done[first])
      continue;
    SmallVector<HolderId> cycle =
        reach(first, &Holder::targets, [&](HolderId id) { return !done[id]; });
    for (HolderId member : cycle)
      for (HolderId target : holders[member].targets)
        if (target != first)
          merge(first, target);
    done.set(first);
    for (HolderId member : llvm::drop_begin(cycle)) {
      merge(member, first);
      done.set(member);
    }
  }
}

SmallVector<HolderId>
BufferFlow::reach(ArrayRef<HolderId> start,
                  SmallVector<HolderId, 1> Holder::*edges,
                  function_ref<bool(HolderId)> accept) const {
  llvm::SmallSetVector<HolderId, 8> reached(start.begin(), start.end());
  for (size_t next = 0; next < reached.size(); ++next)
    for (HolderId id : holders[reached[next]].*edges)
      if (!accept || accept(id))
        reached.insert(id);
  return SmallVector<HolderId>(reached.getArrayRef());
}
