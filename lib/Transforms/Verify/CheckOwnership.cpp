//===- CheckOwnership.cpp - Finds uses of overwritten bytes ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/ValueKinds.h"
#include "Transforms/Verify/Checks.h"
#include "Transforms/Verify/Ownership.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace stow;

static Attribute getUnion(SlotOp slot) {
  auto membership = slot->getAttrOfType<ArrayAttr>(annotation::unionOf);
  return membership ? membership[0] : Attribute();
}

bool stow::mayShareBytes(SlotOp a, SlotOp b) {
  Attribute overlap = a->getAttr(annotation::overlap);
  return a != b && ((getUnion(a) && getUnion(a) == getUnion(b)) ||
                    (overlap && overlap == b->getAttr(annotation::overlap)));
}

using Accesses = SmallVector<std::pair<Value, Operation *>>;

namespace {
/// Interprets a function over sets of claims, each loop to a fixed point.
class Interpreter {
public:
  Interpreter(Operation *function, SymbolTableCollection &symbols,
              DenseMap<Operation *, ReturnedArguments> &returned)
      : function(cast<FunctionOpInterface>(function)), symbols(symbols),
        returned(returned) {}

  FailureOr<UsedSlots> run();

private:
  /// A target and one of its sources.
  using Moves = SmallVector<std::pair<Value, Value>>;

  void prepare();
  std::optional<unsigned> find(Value value) const;
  unsigned getExtent(Value arena, int64_t begin, int64_t end, SlotOp slot);

  void take(SlotOp slot, Operation *writer, Ownership &state,
            ValueRange spared);
  void touch(Value value, Operation *op, Ownership &state);
  void check(Value value, Operation *op, Ownership &state);
  void access(const Accesses &accesses, Ownership &state);
  void move(const Moves &moves, Operation *op, Ownership &state, bool leavesOp);
  void forgetDead(Operation *op, Ownership &state);

  void runSlot(SlotOp slot, Ownership &state);
  void runReturn(Operation *op, Ownership &state);
  Moves getAliases(Operation *op);
  void run(Operation *op, Ownership &state);
  void runRegions(Operation *op, Ownership &state);

  FunctionOpInterface function;
  SymbolTableCollection &symbols;
  DenseMap<Operation *, ReturnedArguments> &returned;

  /// A view has its source's number.
  DenseMap<Value, unsigned> numbers;
  SmallVector<Value> roots;
  /// The op of a value's own block after which nothing names it.
  DenseMap<Operation *, SmallVector<unsigned>> lastUsers;
  /// Ops inside which a value other than a view gets a buffer.
  DenseSet<Operation *> definesInside;

  std::vector<Extent> extents;
  DenseMap<std::tuple<Value, int64_t, int64_t, Operation *>, unsigned>
      extentIds;
  DenseMap<Value, unsigned> spaces;
  DenseMap<Operation *, SmallVector<unsigned, 1>> slotExtents;

  UsedSlots usedSlots;
  bool failed = false;
};
} // namespace

static bool usesBuffers(Operation *op) {
  return !readsOnlyShape(op) && !isa<SlotOp, LaneOp>(op);
}

std::optional<unsigned> Interpreter::find(Value value) const {
  auto number = numbers.find(value);
  return number == numbers.end() ? std::nullopt : std::optional(number->second);
}

unsigned Interpreter::getExtent(Value arena, int64_t begin, int64_t end,
                                SlotOp slot) {
  // Slots with equal bytes are alike, unless the user ties one to others.
  bool isTied = slot && (getUnion(slot) || slot->hasAttr(annotation::overlap));
  auto [entry, isNew] = extentIds.try_emplace(
      {arena, begin, end, isTied ? slot.getOperation() : nullptr},
      extents.size());
  if (isNew)
    extents.push_back({spaces.try_emplace(arena, spaces.size()).first->second,
                       begin, end, slot, arena});
  return entry->second;
}

void Interpreter::prepare() {
  // Numbers spread along uses, since blocks need not be in dominance order.
  SmallVector<Value> pending;
  auto addRoot = [&](Value value) {
    if (!numbers.try_emplace(value, roots.size()).second)
      return;
    roots.push_back(value);
    pending.push_back(value);
    for (Operation *outer = value.getParentBlock()->getParentOp();
         outer != function && definesInside.insert(outer).second;)
      outer = outer->getParentOp();
  };
  function->walk<WalkOrder::PreOrder>([&](Block *block) {
    for (Value argument : block->getArguments())
      if (mayHoldBuffer(argument.getType()))
        addRoot(argument);
    for (Operation &op : *block)
      for (Value result : op.getResults())
        if (mayHoldBuffer(result.getType()) &&
            getViewedOperand(&op).second != result)
          addRoot(result);
  });

  SmallVector<Operation *> last(roots.size());
  llvm::BitVector leavesBlock;
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    unsigned number = numbers[value];
    last.resize(roots.size());
    leavesBlock.resize(roots.size());
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      auto [source, view] = getViewedOperand(user);
      if (source == &use && numbers.try_emplace(view, number).second)
        pending.push_back(view);
      if (!source && usesBuffers(user) && user->getNumRegions() == 0 &&
          isMemoryEffectFree(user))
        for (Value result : user->getResults())
          if (mayHoldAddress(result.getType()))
            addRoot(result);
      if (auto swap = dyn_cast<SwapOpInterface>(user))
        user = swap.getWait();
      Operation *ancestor =
          roots[number].getParentBlock()->findAncestorOpInBlock(*user);
      // What is carved out of a value keeps it in use.
      if (!ancestor ||
          (isa<SlotOp, LaneOp>(user) && use.getOperandNumber() == 0))
        leavesBlock.set(number);
      else if (!last[number] || last[number]->isBeforeInBlock(ancestor))
        last[number] = ancestor;
    }
  }
  for (auto [number, op] : llvm::enumerate(last))
    if (op && !leavesBlock[number])
      lastUsers[op].push_back(number);

  function->walk([&](SlotOp slot) {
    int64_t size = slot.getByteSize();
    for (int64_t offset : slot.getOffsets())
      slotExtents[slot].push_back(
          getExtent(slot.getArena(), offset, offset + size, slot));
  });
}

/// The slot's latest buffer takes its bytes from all others.
void Interpreter::take(SlotOp slot, Operation *writer, Ownership &state,
                       ValueRange spared) {
  unsigned self = numbers[slot];
  for (unsigned extent : slotExtents[slot]) {
    for (const Claim &claim : state.getOverlapping(extent)) {
      bool isSpared = llvm::any_of(slotExtents[slot], [&](unsigned own) {
        // An avoided value is safe only if the slot can tell where it points.
        return extents[own].begin == extents[claim.extent].begin;
      });
      isSpared &= llvm::any_of(
          spared, [&](Value value) { return find(value) == claim.value; });
      if (claim.current == self || isSpared || mayShareBytes(slot, claim.slot))
        continue;
      state.remove(claim);
      state.evict(claim.value, {claim.slot, slot, writer});
    }
    state.add({self, extent, slot, self});
  }
}

void Interpreter::touch(Value value, Operation *op, Ownership &state) {
  std::optional<unsigned> number = find(value);
  if (!number || state.getEviction(*number))
    return;
  // A slot with several offsets took its bytes when it chose among them.
  if (auto slot = roots[*number].getDefiningOp<SlotOp>();
      slot && slot.getAvoided().empty())
    take(slot, op, state, {});
}

void Interpreter::check(Value value, Operation *op, Ownership &state) {
  std::optional<unsigned> number = find(value);
  if (!number || failed)
    return;
  if (const Eviction *eviction = state.getEviction(*number)) {
    SlotOp victim = eviction->victim, intruder = eviction->intruder;
    InFlightDiagnostic error =
        emitError(op->getLoc())
        << "'" << op->getName()
        << "' uses a buffer whose bytes another has taken";
    auto describe = [&](SlotOp slot, StringRef role) {
      error.attachNote(slot.getLoc())
          << role << ": " << slot.getByteSize() << " bytes at offset "
          << slot.getOffsets();
    };
    describe(victim, "the buffer");
    describe(intruder,
             victim == intruder ? "the other, from a later trip" : "the other");
    error.attachNote(eviction->writer->getLoc())
        << "'" << eviction->writer->getName() << "' takes the bytes here";
    failed = true;
    return;
  }
  for (const Claim &claim : state.getClaims(*number)) {
    if (!claim.slot)
      continue;
    // Arithmetic on an address touches no bytes, so it cannot race.
    if (!isMemoryEffectFree(op)) {
      usedSlots.byOp[op].insert(claim.slot);
      usedSlots.byValue[value].insert(claim.slot);
    }
    if (hasEffect<MemoryEffects::Free>(op, value) && !failed) {
      emitError(op->getLoc(), "may free memory of an arena")
              .attachNote(SlotOp(claim.slot).getLoc())
          << "the slot";
      failed = true;
    }
    // A use of a slot is a use of what it was carved from.
    Value outer = extents[claim.extent].arena;
    if (auto lane = outer.getDefiningOp<LaneOp>())
      outer = lane.getLanes();
    if (find(outer) && roots[*find(outer)].getDefiningOp<SlotOp>()) {
      touch(outer, op, state);
      check(outer, op, state);
    }
  }
}

/// The values are in use all at once.
void Interpreter::access(const Accesses &accesses, Ownership &state) {
  for (auto [value, op] : accesses)
    touch(value, op, state);
  for (auto [value, op] : accesses)
    check(value, op, state);
}

void Interpreter::forgetDead(Operation *op, Ownership &state) {
  if (auto dead = lastUsers.find(op); dead != lastUsers.end())
    for (unsigned number : dead->second)
      state.forget(number);
}

/// Assigns all targets at once. A null source gives memory that is no slot.
void Interpreter::move(const Moves &moves, Operation *op, Ownership &state,
                       bool leavesOp) {
  for (auto [target, source] : moves)
    if (source && find(target))
      touch(source, op, state);

  SmallVector<Claim> claims;
  SmallVector<std::pair<unsigned, Eviction>> evictions;
  for (auto [target, source] : moves) {
    std::optional<unsigned> to = find(target),
                            from = source ? find(source) : std::nullopt;
    if (!to || !from || target.use_empty())
      continue;
    if (const Eviction *eviction = state.getEviction(*from))
      evictions.emplace_back(*to, *eviction);
    for (Claim claim : state.getClaims(*from)) {
      // Once the slot's own value is dead, equal claims need not stay apart.
      if (claim.current && state.getClaims(*claim.current).empty())
        claim.current.reset();
      claim.value = *to;
      claims.push_back(claim);
    }
  }
  if (leavesOp)
    forgetDead(op, state);
  for (auto [target, source] : moves)
    if (std::optional<unsigned> number = find(target))
      state.forget(*number);
  for (const Claim &claim : claims)
    state.add(claim);
  for (auto &[number, eviction] : evictions)
    state.evict(number, eviction);
}

void Interpreter::runSlot(SlotOp slot, Ownership &state) {
  unsigned self = numbers[slot];
  state.forget(self);
  for (unsigned extent : slotExtents[slot])
    for (Claim claim : state.getOverlapping(extent))
      if (claim.current == self) {
        state.remove(claim);
        claim.current.reset();
        state.add(claim);
      }
  if (!slot.getAvoided().empty())
    take(slot, slot, state, slot.getAvoided());
}

void Interpreter::runReturn(Operation *op, Ownership &state) {
  ReturnedArguments &results = returned[function];
  results.resize(std::max<size_t>(results.size(), op->getNumOperands()));
  for (auto [operand, arguments] : llvm::zip(op->getOperands(), results)) {
    if (!find(operand))
      continue;
    for (const Claim &claim : state.getClaims(*find(operand))) {
      Value arena = getViewRoot(extents[claim.extent].arena);
      while (isa_and_present<SlotOp, LaneOp>(arena.getDefiningOp()))
        arena = getViewRoot(arena.getDefiningOp()->getOperand(0));
      if (auto argument = dyn_cast<BlockArgument>(arena)) {
        arguments.insert(argument.getArgNumber());
      } else if (arena.getDefiningOp<ArenaOp>() &&
                 !std::exchange(failed, true)) {
        emitError(op->getLoc(), "may return memory of the function's arena")
                .attachNote(SlotOp(claim.slot).getLoc())
            << "the slot";
      }
    }
  }
}

/// What the results of an op without control flow may point into.
Interpreter::Moves Interpreter::getAliases(Operation *op) {
  const ReturnedArguments *summary = nullptr;
  auto call = dyn_cast<CallOpInterface>(op);
  auto callee = dyn_cast_if_present<FunctionOpInterface>(
      call ? call.resolveCallableInTable(&symbols) : nullptr);
  if (callee && !callee.isExternal())
    summary = &returned[callee];

  Moves moves;
  for (OpResult result : op->getResults()) {
    unsigned index = result.getResultNumber();
    if (!find(result) || roots[*find(result)] != result)
      continue;
    moves.emplace_back(result, Value());
    if (summary && index < summary->size())
      for (unsigned argument : (*summary)[index])
        moves.emplace_back(result, call.getArgOperands()[argument]);
    bool isNew = hasEffect<MemoryEffects::Allocate>(op, result) ||
                 (callee && callee.getResultAttr(index, annotation::owned));
    if (!summary && !isNew && !isa<ViewLikeOpInterface>(op))
      for (Value operand : op->getOperands())
        moves.emplace_back(result, operand);
  }
  return moves;
}

static void collectAccesses(Operation *op, Accesses &accesses) {
  if (!usesBuffers(op))
    return;
  OpOperand *viewed = getViewedOperand(op).first;
  for (auto [index, value] : llvm::enumerate(getUsedValues(op)))
    if (!viewed || index != viewed->getOperandNumber())
      accesses.emplace_back(value, op);
}

void Interpreter::run(Operation *op, Ownership &state) {
  if (auto slot = dyn_cast<SlotOp>(op)) {
    runSlot(slot, state);
    return forgetDead(op, state);
  }

  bool followsPaths =
      isa<RegionBranchOpInterface>(op) &&
      (!isa<LoopLikeOpInterface>(op) || definesInside.contains(op) ||
       llvm::any_of(op->getResultTypes(), mayHoldBuffer));
  if (followsPaths) {
    runRegions(op, state);
    return forgetDead(op, state);
  }

  // In a loop that defines no buffer, each use may come before each other one.
  Accesses accesses;
  if (definesInside.contains(op))
    collectAccesses(op, accesses);
  else if (!isa<SelectLikeOpInterface>(op))
    op->walk([&](Operation *inner) { collectAccesses(inner, accesses); });
  access(accesses, state);
  if (definesInside.contains(op)) {
    runRegions(op, state);
    access(accesses, state);
  }
  move(usesBuffers(op) ? getAliases(op) : Moves(), op, state,
       /*leavesOp=*/true);
}

void Interpreter::runRegions(Operation *op, Ownership &state) {
  // The state on entry to each block; null stands for the op's exit.
  llvm::SmallMapVector<Block *, Ownership, 4> entries;
  llvm::SmallSetVector<Block *, 4> pending;
  auto jump = [&](Operation *from, Block *to, const Moves &moves,
                  Ownership path) {
    move(moves, from, path, /*leavesOp=*/from != op);
    auto *entry = entries.find(to);
    bool grew = entry == entries.end()
                    ? entries.insert({to, std::move(path)}).second
                    : entry->second.join(path);
    if (grew && to)
      pending.insert(to);
  };
  auto zip = [](ValueRange targets, ValueRange sources) {
    Moves moves;
    for (auto [target, source] : llvm::zip(targets, sources))
      moves.emplace_back(target, source);
    return moves;
  };
  auto branch = dyn_cast<RegionBranchOpInterface>(op);
  auto jumpToSuccessors = [&](Operation *from, RegionBranchPoint point,
                              const Ownership &path) {
    SmallVector<RegionSuccessor> successors;
    branch.getSuccessorRegions(point, successors);
    for (RegionSuccessor successor : successors)
      jump(from,
           successor.isParent() ? nullptr : &successor.getSuccessor()->front(),
           zip(successor.getSuccessorInputs(),
               branch.getSuccessorOperands(point, successor)),
           path);
  };
  // With no interface to ask, any region may follow any other.
  auto jumpAnywhere = [&](Operation *from, const Ownership &path) {
    for (Region &region : op->getRegions())
      if (!region.empty())
        jump(from, &region.front(), {}, path);
    jump(from, nullptr, {}, path);
  };

  if (op == function)
    jump(op, &function.front(), {}, state);
  else if (branch)
    jumpToSuccessors(op, RegionBranchPoint::parent(), state);
  else
    jumpAnywhere(op, state);

  while (!pending.empty() && !failed) {
    Block *block = pending.pop_back_val();
    Ownership path = entries.find(block)->second;
    Operation *last = block->mightHaveTerminator() ? &block->back() : nullptr;
    for (Operation &inner : *block)
      if (&inner != last)
        run(&inner, path);

    if (auto exit =
            dyn_cast_if_present<RegionBranchTerminatorOpInterface>(last);
        exit && branch) {
      jumpToSuccessors(last, exit, path);
    } else if (auto local = dyn_cast_if_present<BranchOpInterface>(last)) {
      for (auto [index, target] : llvm::enumerate(last->getSuccessors())) {
        SuccessorOperands operands = local.getSuccessorOperands(index);
        jump(last, target,
             zip(target->getArguments().drop_front(
                     operands.getProducedOperandCount()),
                 operands.getForwardedOperands()),
             path);
      }
    } else if (last && op == function && last->getNumSuccessors() == 0) {
      Accesses results;
      collectAccesses(last, results);
      access(results, path);
      runReturn(last, path);
    } else {
      if (last)
        run(last, path);
      for (Block *target : block->getSuccessors())
        jump(op, target, {}, path);
      if (block->getNumSuccessors() == 0)
        jumpAnywhere(op, path);
    }
  }
  if (auto *exit = entries.find(nullptr); exit != entries.end())
    state = std::move(exit->second);
}

FailureOr<UsedSlots> Interpreter::run() {
  prepare();
  Ownership state(extents);
  for (Value argument : function.getArguments())
    if (std::optional<unsigned> number = find(argument))
      state.add({*number, getExtent(argument, 0, 0, nullptr)});
  runRegions(function, state);
  if (failed)
    return failure();
  return std::move(usedSlots);
}

FailureOr<UsedSlots>
stow::checkOwnership(Operation *function, SymbolTableCollection &symbols,
                     DenseMap<Operation *, ReturnedArguments> &returned) {
  return Interpreter(function, symbols, returned).run();
}
