//===- CheckSwaps.cpp - Finds ops that disturb a copy ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Inside a function, its arguments and the globals count as apart. Where a swap
// relies on that, each call must make it true.

#include "Dialect/ValueKinds.h"
#include "Verify/Checks.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

namespace {
/// What callers must know of a function. The sets hold *givens*, which number
/// the module's globals and then the function's arguments.
struct Summary {
  /// The globals that it or its callees use, and those that they change.
  IndexSet used, changed;
  /// For a given that is an end of a copy, that end and what must lie apart.
  llvm::MapVector<unsigned, std::pair<OpOperand *, IndexSet>> apart;
  /// A caller has read this.
  bool isKnown = false;
};

/// A wait stands in its swap's block, so the copies under way at an op are
/// those that a walk in program order has seen start and not end.
class SwapChecker {
public:
  explicit SwapChecker(const Program &program) : program(program) {}

  LogicalResult run();

private:
  IndexSet getGivens(Value value) const;
  void keepApart(const IndexSet &givens, const IndexSet &others,
                 OpOperand *end);
  void track(SwapOpInterface swap, bool starts);
  void refuse(Operation *op, StringRef deed, OpOperand *end);
  void checkUse(Use use);
  void checkCall(CallOpInterface call, const Summary &callee);
  void check(const Function &next);

  const Program &program;
  DenseMap<Attribute, unsigned> globals;
  DenseMap<const Function *, Summary> summaries;
  bool failed = false, hasGrown = false;

  const Function *function = nullptr;
  Summary *summary = nullptr;
  /// The holders that are arguments or globals.
  IndexSet givenHolders;
  /// The ends of the copies under way, by their holders.
  DenseMap<HolderId, llvm::SmallSetVector<OpOperand *, 1>> ends;
  /// The holders of those ends: the ones that are their own origin, and others.
  IndexSet busyOrigins, busyAliases;
  /// The ends that may lie in givens, with those givens.
  llvm::SmallMapVector<OpOperand *, IndexSet, 4> givenEnds;
};
} // namespace

static bool isTarget(OpOperand *end) { return end->getOperandNumber() == 1; }

IndexSet SwapChecker::getGivens(Value value) const {
  IndexSet origins = function->holders->getOrigins(value), givens;
  origins.intersect(givenHolders);
  for (HolderId id : origins.list()) {
    Value origin = (*function->holders)[id].value;
    auto global = origin.getDefiningOp<memref::GetGlobalOp>();
    givens.insert(global ? globals.at(global.getNameAttr())
                         : globals.size() +
                               cast<BlockArgument>(origin).getArgNumber());
  }
  return givens;
}

void SwapChecker::keepApart(const IndexSet &givens, const IndexSet &others,
                            OpOperand *end) {
  // Where Stowage has inserted the swaps, the program compares host addresses.
  if (function->op->hasAttr(annotation::readsMarked) &&
      expectsHost(*end, program.getSymbols()))
    return;
  for (unsigned given : givens.list())
    hasGrown |= summary->apart.try_emplace(given, end, IndexSet())
                    .first->second.second.unite(others);
}

void SwapChecker::track(SwapOpInterface swap, bool starts) {
  const Holders &holders = *function->holders;
  for (OpOperand &end : swap->getOpOperands().take_front(2)) {
    HolderId id = *holders.find(end.get());
    if (starts)
      ends[id].insert(&end);
    else
      ends[id].remove(&end);
    bool isOrigin = holders[id].kind == Holder::Kind::Origin &&
                    holders[id].origins.contains(id);
    (isOrigin ? busyOrigins : busyAliases).set(id, !ends[id].empty());
    if (!starts)
      givenEnds.erase(&end);
    else if (IndexSet givens = getGivens(end.get()); !givens.empty())
      givenEnds[&end] = std::move(givens);
  }
}

void SwapChecker::refuse(Operation *op, StringRef deed, OpOperand *end) {
  if (!std::exchange(failed, true))
    (emitError(op->getLoc()) << "'" << op->getName() << "' " << deed
                             << " of a copy that may still be under way")
            .attachNote(end->getOwner()->getLoc())
        << "the copy starts here";
}

void SwapChecker::checkUse(Use use) {
  if (!isa<BaseMemRefType>(use.get().getType()))
    return;
  Access access = program.getAccess(*use.operand);
  bool changes = access.writes || access.frees;
  if (!changes && !access.reads && isa<MemoryEffectOpInterface>(use.op))
    return;

  IndexSet suspects = function->holders->getOrigins(use.get());
  suspects.intersect(busyOrigins);
  suspects.unite(busyAliases);
  for (HolderId id : suspects.list())
    for (OpOperand *end : ends[id])
      if ((changes || isTarget(end)) &&
          mayOverlap(*function, use.get(), end->get()))
        refuse(use.op,
               isTarget(end)  ? "uses the target"
               : access.frees ? "frees the source"
                              : "writes the source",
               end);
  if (!function->isCalled)
    return;

  IndexSet givens = getGivens(use.get());
  for (auto &[end, endGivens] : givenEnds)
    if (changes || isTarget(end))
      keepApart(endGivens, givens, end);
  for (unsigned global : givens.list(0, globals.size())) {
    hasGrown |= !(changes ? summary->changed : summary->used).contains(global);
    summary->used.insert(global);
    if (changes)
      summary->changed.insert(global);
  }
}

void SwapChecker::checkCall(CallOpInterface call, const Summary &callee) {
  for (auto &[end, givens] : givenEnds) {
    const IndexSet &disturbed = isTarget(end) ? callee.used : callee.changed;
    if (givens.intersects(disturbed))
      refuse(call, isTarget(end) ? "uses the target" : "writes the source",
             end);
    keepApart(givens, disturbed, end);
  }
  hasGrown |= summary->used.unite(callee.used);
  hasGrown |= summary->changed.unite(callee.changed);

  // What the call makes of one of the callee's givens. Null is a global.
  auto pass = [&](unsigned given) -> std::pair<Value, IndexSet> {
    if (given >= globals.size()) {
      Value operand = call.getArgOperands()[given - globals.size()];
      return {operand, getGivens(operand)};
    }
    IndexSet global;
    global.insert(given);
    return {Value(), global};
  };
  // A copy, since a function may call itself.
  for (auto &[given, demand] : llvm::to_vector<0>(callee.apart)) {
    auto [end, endGivens] = pass(given);
    for (unsigned otherGiven : demand.second.list()) {
      auto [other, otherGivens] = pass(otherGiven);
      if (otherGiven == given)
        continue;
      if (end && other ? mayOverlap(*function, end, other)
                       : endGivens.intersects(otherGivens))
        refuse(call, "gives its callee a second name for an end", demand.first);
      keepApart(endGivens, otherGivens, demand.first);
    }
  }
}

void SwapChecker::check(const Function &next) {
  function = &next;
  summary = &summaries[function];
  const Holders &holders = *function->holders;
  givenHolders = {};
  for (HolderId id : llvm::seq(holders.size()))
    if (id < holders.getNumArguments() ||
        holders[id].value.getDefiningOp<memref::GetGlobalOp>())
      givenHolders.insert(id);
  DenseMap<Operation *, SmallVector<Use, 2>> uses;
  function->graph.forEachStep([&](const Step &step) {
    for (Use use : step.uses)
      uses[use.op].push_back(use);
  });
  function->op->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto swap = SwapOpInterface::getAwaitedBy(op))
      return track(swap, /*starts=*/false);
    for (Use use : uses.lookup(op))
      checkUse(use);
    if (auto swap = dyn_cast<SwapOpInterface>(op))
      track(swap, /*starts=*/true);
    if (const Function *callee = program.getCallee(op)) {
      summaries[callee].isKnown = true;
      checkCall(cast<CallOpInterface>(op), summaries[callee]);
    }
  });
}

LogicalResult SwapChecker::run() {
  for (const Function *next : program.getFunctions()) {
    summaries.try_emplace(next);
    next->op->walk([&](memref::GetGlobalOp use) {
      globals.try_emplace(use.getNameAttr(), globals.size());
    });
  }
  // Only a recursion needs more than one round.
  for (bool isStale = true; std::exchange(isStale, false);)
    for (const Function *next : program.getFunctions()) {
      check(*next);
      isStale |= std::exchange(hasGrown, false) && summary->isKnown;
    }
  return failure(failed);
}

LogicalResult verify::checkSwaps(const Program &program) {
  return llvm::any_of(program.getFunctions(), std::mem_fn(&Function::hasSwaps))
             ? SwapChecker(program).run()
             : success();
}
