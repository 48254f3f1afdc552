//===- Holders.cpp - What each value may point into -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verify/Holders.h"

#include "Dialect/ValueKinds.h"
#include "Verify/PostOrder.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

void Holders::add(Value value) {
  if (ids.try_emplace(value, holders.size()).second)
    holders.push_back({value});
}

/// Whether the op only computes, so that its integers may be addresses.
static bool isArithmetic(Operation *op) {
  return !readsOnlyShape(op) && op->getNumRegions() == 0 &&
         isMemoryEffectFree(op);
}

/// Finds the views, the addresses and the last user of each holder.
void Holders::followUses() {
  for (HolderId id = 0; id < holders.size(); ++id) {
    Block *block = holders[id].value.getParentBlock();
    Operation *last = nullptr;
    bool outlivesBlock = false;
    for (SmallVector<Value> views = {holders[id].value}; !views.empty();)
      for (OpOperand &use : views.pop_back_val().getUses()) {
        Operation *user = use.getOwner();
        auto [source, view] = getViewedOperand(user);
        if (source == &use && ids.try_emplace(view, id).second)
          views.push_back(view);
        if (!source && isArithmetic(user))
          for (Value result : user->getResults())
            if (mayHoldAddress(result.getType()))
              add(result);
        if (auto swap = dyn_cast<SwapOpInterface>(user))
          user = swap.getWait();
        Operation *ancestor = block->findAncestorOpInBlock(*user);
        // What is carved out of a value keeps it in use.
        if (!ancestor ||
            (isa<SlotOp, LaneOp>(user) && use.getOperandNumber() == 0))
          outlivesBlock = true;
        else if (!last || last->isBeforeInBlock(ancestor))
          last = ancestor;
      }
    if (last && !outlivesBlock) {
      holders[id].lastUser = last;
      deadAfter[last].push_back(id);
    }
  }
}

void Holders::findSources(Holder &holder, const FlowGraph &graph,
                          CallSources getCallSources) {
  auto addSource = [&](Value value) {
    if (std::optional<HolderId> id = find(value))
      holder.sources.push_back(*id);
  };
  if (ArrayRef<Source> sources = graph.getSources(holder.value);
      !sources.empty()) {
    holder.kind = Holder::Kind::Choice;
    for (Source source : sources)
      addSource(source.value);
    return;
  }

  auto result = dyn_cast<OpResult>(holder.value);
  if (!result)
    return;
  Operation *op = result.getOwner();
  if (std::optional<SmallVector<Value>> passed = getCallSources(result))
    llvm::for_each(*passed, addSource);
  else if (!hasEffect<MemoryEffects::Allocate>(op, holder.value) &&
           !isa<ViewLikeOpInterface>(op) && !readsOnlyShape(op))
    llvm::for_each(op->getOperands(), addSource);
  if (!holder.sources.empty())
    holder.kind = Holder::Kind::Derived;
}

void Holders::findOrigins() {
  std::vector<IndexSet> origins(size());
  DenseMap<Attribute, HolderId> globals;
  for (auto [id, holder] : llvm::enumerate(holders))
    if (auto use = holder.value.getDefiningOp<memref::GetGlobalOp>())
      origins[id].insert(
          globals.try_emplace(use.getNameAttr(), id).first->second);
    else if (holder.kind != Holder::Kind::Choice)
      origins[id].insert(id);
  spread(origins);
  for (auto [holder, set] : llvm::zip_equal(holders, origins))
    holder.origins = std::move(set);
}

Holders::Holders(FunctionOpInterface function, const FlowGraph &graph,
                 CallSources getCallSources) {
  numArguments =
      llvm::count_if(function.front().getArgumentTypes(), mayHoldBuffer);
  function->walk<WalkOrder::PreOrder>([&](Block *block) {
    for (Value argument : block->getArguments())
      if (mayHoldBuffer(argument.getType()))
        add(argument);
    for (Operation &op : *block)
      for (Value result : op.getResults())
        if (mayHoldBuffer(result.getType()) &&
            getViewedOperand(&op).second != result)
          add(result);
  });
  followUses();
  for (Holder &holder : holders)
    findSources(holder, graph, getCallSources);
  order = getPostOrder(size(), size(), [&](HolderId id) {
    return ArrayRef(holders[id].sources);
  });
  findOrigins();
}

std::optional<HolderId> Holders::find(Value value) const {
  auto id = ids.find(value);
  return id == ids.end() ? std::nullopt : std::optional(id->second);
}

const IndexSet &Holders::getOrigins(Value value) const {
  std::optional<HolderId> id = find(value);
  return id ? holders[*id].origins : none;
}

SmallVector<Move> Holders::getMoves(const Step &step) const {
  SmallVector<Move> moves;
  if (step.defines)
    for (Value result : step.op->getResults())
      if (std::optional<HolderId> id = find(result);
          id && holders[*id].value == result)
        moves.push_back({*id, holders[*id].sources});
  return moves;
}

SmallVector<Move> Holders::getMoves(const Edge &edge) const {
  SmallVector<Move> moves;
  for (auto [target, value] : edge.moves)
    if (std::optional<HolderId> id = find(target)) {
      moves.push_back({*id});
      if (std::optional<HolderId> source = find(value))
        moves.back().sources.push_back(*source);
    }
  return moves;
}

ArrayRef<HolderId> Holders::getDeadAfter(Operation *op) const {
  auto dead = deadAfter.find(op);
  return dead == deadAfter.end() ? ArrayRef<HolderId>() : dead->second;
}

ArrayRef<HolderId> Holders::getDead(const Step &step) const {
  return getDeadAfter(step.ends ? step.op : nullptr);
}

ArrayRef<HolderId> Holders::getDead(const Edge &edge) const {
  return getDeadAfter(edge.terminator);
}

void Holders::spread(std::vector<IndexSet> &sets, bool intoDerived) const {
  for (bool changed = true; std::exchange(changed, false);)
    for (HolderId id : order)
      if (intoDerived || holders[id].kind != Holder::Kind::Derived)
        for (HolderId source : holders[id].sources)
          changed |= sets[id].unite(sets[source]);
}
