//===- SharedState.cpp - Memory that tensors read -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/SharedState.h"

#include "Analysis/Tensors/Forwarding.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace stow;

static bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

static bool isBuffer(Value value) {
  return !isTensor(value) && mayHoldBuffer(value.getType());
}

static SmallVector<MemoryEffects::EffectInstance> getEffects(Operation *op) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto declared = dyn_cast<MemoryEffectOpInterface>(op))
    declared.getEffects(effects);
  return effects;
}

namespace {
/// A buffer, or the name of a global.
using Storage = const void *;

Storage locate(Value buffer) { return buffer.getAsOpaquePointer(); }
Storage locate(SymbolRefAttr global) {
  return global.getLeafReference().getAsOpaquePointer();
}

/// What `op` reads into a tensor without computing anything, or null.
Storage findViewed(Operation *op) {
  if (op->getNumResults() != 1 || !isTensor(op->getResult(0)) ||
      op->getNumRegions() != 0)
    return nullptr;
  for (const MemoryEffects::EffectInstance &effect : getEffects(op)) {
    if (!isa<MemoryEffects::Read>(effect.getEffect()))
      continue;
    if (effect.getSymbolRef())
      return locate(effect.getSymbolRef());
    if (effect.getValue() && isBuffer(effect.getValue()))
      return locate(effect.getValue());
  }
  return nullptr;
}
} // namespace

/// Buffers that may be the same are merged for the whole program, whatever the
/// path or the call that makes them so.
class SharedState::Builder {
public:
  Builder(Operation *root, Outside outside, SharedState &state)
      : root(root), outside(outside), state(state) {}

  void run();

private:
  FunctionOpInterface getKnownCallee(Operation *op);
  void merge(Value a, Value b);
  void mergeAliases(Operation *op);
  void mergeOutsideBuffers();
  Accesses findOwnAccesses(Operation *op);
  void spread(Operation *op, const Accesses &added);
  void markReaders(Operation *view);

  Operation *root;
  Outside outside;
  SharedState &state;
  SymbolTableCollection symbols;
  llvm::EquivalenceClasses<Storage> aliases;
  /// By the leader of a class of aliases.
  DenseMap<Storage, unsigned> numbers;
  DenseMap<Operation *, SmallVector<Operation *>> calls;
  DenseSet<Value> changing;
  Memories everything, visibleOutside;
};

/// Stands for buffers that come from nowhere that we can see.
static constexpr char unknownBuffer = 0;
/// Stands for those that a caller may know.
static constexpr char outsideBuffer = 0;

/// The function that `op` calls, if it lies under the root.
FunctionOpInterface SharedState::Builder::getKnownCallee(Operation *op) {
  auto call = dyn_cast<CallOpInterface>(op);
  // Other threads may be changing the functions beside a root that is one.
  if (!call || !root->hasTrait<OpTrait::SymbolTable>())
    return nullptr;
  return dyn_cast_if_present<FunctionOpInterface>(
      call.resolveCallableInTable(&symbols));
}

void SharedState::Builder::merge(Value a, Value b) {
  if (a && b && isBuffer(a))
    aliases.unionSets(locate(a), locate(b));
}

void SharedState::Builder::mergeAliases(Operation *op) {
  if (auto global = dyn_cast<memref::GetGlobalOp>(op)) {
    aliases.unionSets(locate(global.getResult()), locate(global.getNameAttr()));
    return;
  }
  if (FunctionOpInterface callee = getKnownCallee(op);
      callee && !callee.isExternal()) {
    calls[callee].push_back(op);
    for (auto [operand, argument] : llvm::zip(
             cast<CallOpInterface>(op).getArgOperands(), callee.getArguments()))
      merge(operand, argument);
    for (Block &block : callee.getFunctionBody())
      if (block.back().hasTrait<OpTrait::ReturnLike>())
        for (auto [returned, result] :
             llvm::zip(block.back().getOperands(), op->getResults()))
          merge(returned, result);
    return;
  }
  if (isa<RegionBranchOpInterface, BranchOpInterface>(op)) {
    for (auto [operand, input] : getForwardings(op))
      merge(operand->get(), input);
    return;
  }

  // Any other op may give back any buffer that it got, or store one in another.
  auto buffers = llvm::filter_to_vector(op->getOperands(), isBuffer);
  for (Value container : buffers)
    if (isa<BaseMemRefType>(getElementTypeOrSelf(container)))
      for (Value buffer : buffers)
        merge(container, buffer);
  auto defined = llvm::to_vector_of<Value>(op->getResults());
  if (!isa<FunctionOpInterface>(op))
    for (Region &region : op->getRegions())
      llvm::append_range(defined, region.getArguments());
  for (Value value : llvm::make_filter_range(defined, isBuffer)) {
    if (hasEffect<MemoryEffects::Allocate>(op, value) ||
        llvm::any_of(op->getOperands(), isTensor))
      continue;
    for (Value buffer : buffers)
      merge(value, buffer);
    if (buffers.empty())
      aliases.unionSets(locate(value), &unknownBuffer);
  }
}

/// Joins the mutable globals and what callers out of sight may pass.
void SharedState::Builder::mergeOutsideBuffers() {
  DenseSet<StringRef> addressTaken;
  root->walk([&](func::ConstantOp op) { addressTaken.insert(op.getValue()); });
  root->walk([&](Operation *op) {
    if (auto use = dyn_cast<memref::GetGlobalOp>(op)) {
      auto global = root->hasTrait<OpTrait::SymbolTable>()
                        ? symbols.lookupNearestSymbolFrom<memref::GlobalOp>(
                              op, use.getNameAttr())
                        : nullptr;
      if (!global || !global.getConstant())
        aliases.unionSets(locate(use.getResult()), &outsideBuffer);
    }
    auto function = dyn_cast<FunctionOpInterface>(op);
    if (function && (!function.isPrivate() || !calls.contains(op) ||
                     addressTaken.contains(function.getName())))
      for (Value argument : function.getArguments())
        if (isBuffer(argument))
          aliases.unionSets(locate(argument), &outsideBuffer);
  });
}

SharedState::Accesses SharedState::Builder::findOwnAccesses(Operation *op) {
  Accesses own;
  auto add = [&](Memories &memories, Storage location) {
    Storage leader = aliases.getOrInsertLeaderValue(location);
    if (leader == aliases.getOrInsertLeaderValue(&unknownBuffer))
      memories = everything;
    else if (auto number = numbers.find(leader); number != numbers.end())
      memories.set(number->second);
  };

  if (isa<CallOpInterface>(op)) {
    FunctionOpInterface callee = getKnownCallee(op);
    if (callee && !callee.isExternal()) {
      // These writes are not in the callee's body yet.
      for (auto [index, operand] :
           llvm::enumerate(cast<CallOpInterface>(op).getArgOperands()))
        if (isBuffer(operand) && (isDonated(callee, index) ||
                                  callee.getArgAttr(index, annotation::alias)))
          add(own.writes, locate(operand));
      return own;
    }
    own.reads = own.writes = callee ? visibleOutside : everything;
  } else if (isa<RegionBranchOpInterface>(op) ||
             op->hasTrait<OpTrait::IsTerminator>()) {
    return own;
  }
  for (Value buffer : llvm::make_filter_range(op->getOperands(), isBuffer)) {
    if (mayRead(op, buffer))
      add(own.reads, locate(buffer));
    if (mayWrite(op, buffer) || hasEffect<MemoryEffects::Free>(op, buffer))
      add(own.writes, locate(buffer));
  }
  for (const MemoryEffects::EffectInstance &effect : getEffects(op))
    if (effect.getSymbolRef())
      add(isa<MemoryEffects::Read>(effect.getEffect()) ? own.reads : own.writes,
          locate(effect.getSymbolRef()));
  return own;
}

/// Adds accesses to `op`, to the ops around it, and to the calls of those.
void SharedState::Builder::spread(Operation *op, const Accesses &added) {
  if (added.reads.empty() && added.writes.empty())
    return;
  SmallVector<Operation *> worklist = {op};
  while (!worklist.empty()) {
    Operation *next = worklist.pop_back_val();
    Accesses &known = state.accesses[next];
    bool grew = known.reads |= added.reads;
    grew |= known.writes |= added.writes;
    if (!grew)
      continue;
    if (isa<FunctionOpInterface>(next))
      llvm::append_range(worklist, calls[next]);
    else if (next != root)
      worklist.push_back(next->getParentOp());
  }
}

/// Follows the result of `view` through all ops that may not copy it.
void SharedState::Builder::markReaders(Operation *view) {
  bool isWritable = state.writable.test(state.views[view]);
  SmallVector<Value> worklist;
  auto reach = [&](ValueRange values) {
    for (Value value : values)
      if (isTensor(value) && changing.insert(value).second)
        worklist.push_back(value);
  };
  reach(view->getResults());
  while (!worklist.empty()) {
    for (OpOperand &use : worklist.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (readsOnlyShape(user))
        continue;
      // The ops that compute with a body read what the body reads.
      for (Operation *op = user;
           op == user || !isa<FunctionOpInterface, RegionBranchOpInterface>(op);
           op = op->getParentOp())
        state.readers.insert(op);

      if (auto writer = dyn_cast<DestinationStyleOpInterface>(user)) {
        if (isWritable && writer.isDpsInit(&use))
          reach(user->getResults());
      } else if (user->hasTrait<OpTrait::IsTerminator>()) {
        reach(user->getParentOp()->getResults());
        for (Block *successor : user->getSuccessors())
          reach(successor->getArguments());
      } else if (!user->hasTrait<OpTrait::Elementwise>() ||
                 isa<SelectLikeOpInterface>(user)) {
        reach(user->getResults());
        for (Region &region : user->getRegions())
          reach(region.getArguments());
      }
    }
  }
}

void SharedState::Builder::run() {
  SmallVector<std::pair<Operation *, Storage>> found;
  root->walk([&](Operation *op) {
    if (Storage viewed = findViewed(op);
        viewed && op->getParentOfType<FunctionOpInterface>())
      found.emplace_back(op, viewed);
  });
  if (found.empty())
    return;
  root->walk([&](Operation *op) { mergeAliases(op); });
  if (outside == Outside::MayAlias)
    mergeOutsideBuffers();

  auto getLeader = [&](Storage location) {
    return aliases.getOrInsertLeaderValue(location);
  };
  for (auto [op, viewed] : found) {
    unsigned number =
        numbers.try_emplace(getLeader(viewed), numbers.size()).first->second;
    state.views[op] = number;
    if (!everything.test_and_set(number))
      state.viewedTwice.set(number);
    if (auto wrap = dyn_cast<bufferization::ToTensorOp>(op);
        wrap && wrap.getWritable() && !op->hasAttr(annotation::state))
      state.writable.set(number);
  }
  root->walk([&](SymbolOpInterface global) {
    auto number = numbers.find(
        getLeader(locate(FlatSymbolRefAttr::get(global.getNameAttr()))));
    if (!global.isPrivate() && number != numbers.end())
      visibleOutside.set(number->second);
  });
  root->walk([&](memref::ExtractAlignedPointerAsIndexOp address) {
    if (auto number = numbers.find(getLeader(locate(address.getSource())));
        number != numbers.end())
      visibleOutside.set(number->second);
  });
  root->walk([&](Operation *op) {
    if (outside == Outside::IsDistinct || !op->hasAttr(annotation::state))
      return spread(op, findOwnAccesses(op));
    // No other tensor sees such state, and no memref op stands between its load
    // and its store. So it is in the way of nothing in its own block.
    Operation *parent = op->getParentOp();
    for (Operation *outer : isa<FunctionOpInterface>(parent)
                                ? SmallVector<Operation *>(calls[parent])
                                : SmallVector<Operation *>{parent})
      spread(outer, findOwnAccesses(op));
  });

  for (auto [op, viewed] : found) {
    // To its callers, a function writes what its tensor ops may update.
    Accesses update;
    if (auto wrap = dyn_cast<bufferization::ToTensorOp>(op);
        wrap && wrap.getWritable())
      update.writes.set(state.views[op]);
    for (Operation *call : calls[op->getParentOfType<FunctionOpInterface>()])
      spread(call, update);
  }
  for (auto [op, viewed] : found)
    if (state.getWrites(op->getParentOfType<FunctionOpInterface>())
            .test(state.views[op]))
      markReaders(op);
}

SharedState::SharedState(Operation *root, Outside outside) {
  Builder(root, outside, *this).run();
}

std::optional<unsigned> SharedState::getViewedMemory(Operation *op) const {
  auto view = views.find(op);
  return view == views.end() ? std::nullopt : std::optional(view->second);
}

const SharedState::Memories &SharedState::getWrites(Operation *op) const {
  auto found = accesses.find(op);
  return (found == accesses.end() ? nothing : found->second).writes;
}

const SharedState::Memories &SharedState::getReads(Operation *op) const {
  auto found = accesses.find(op);
  return (found == accesses.end() ? nothing : found->second).reads;
}

bool SharedState::isFence(Operation *op) const {
  std::optional<unsigned> viewed = getViewedMemory(op);
  return !getWrites(op).empty() || (getReads(op).intersects(writable) &&
                                    (!viewed || viewedTwice.test(*viewed)));
}

KeepStateReaders::KeepStateReaders(Operation *root) {
  SharedState state(root);
  root->walk([&](Operation *op) {
    if (!state.readsChangingState(op) || op->hasAttr(annotation::keep))
      return;
    op->setDiscardableAttr(annotation::keep, UnitAttr::get(op->getContext()));
    marked.push_back(op);
  });
}

KeepStateReaders::~KeepStateReaders() {
  for (Operation *op : marked)
    op->removeDiscardableAttr(annotation::keep);
}
