//===- CheckSwaps.cpp - Finds ops that disturb a copy ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verify/Checks.h"
#include "Verify/Overlap.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

namespace {
/// A wait stands in its swap's block, so the copies under way at an op are
/// those that a walk in program order has seen start and not end.
class SwapChecker {
public:
  SwapChecker(const Program &program, const Function &function)
      : program(program), function(function), holders(*function.holders) {}

  LogicalResult run();

private:
  void track(SwapOpInterface swap, bool starts);
  LogicalResult checkUse(Use use, OpOperand &end);
  LogicalResult checkUse(Use use);

  const Program &program;
  const Function &function;
  const Holders &holders;
  /// The ends of the copies under way, by their holders.
  DenseMap<HolderId, llvm::SmallSetVector<OpOperand *, 1>> ends;
  /// The holders of those ends: the ones that are their own origin, and others.
  IndexSet busyOrigins, busyAliases;
};
} // namespace

void SwapChecker::track(SwapOpInterface swap, bool starts) {
  for (OpOperand &end : swap->getOpOperands()) {
    HolderId id = *holders.find(end.get());
    if (starts)
      ends[id].insert(&end);
    else
      ends[id].remove(&end);
    bool isOrigin = holders[id].kind == Holder::Kind::Origin &&
                    holders[id].origins.contains(id);
    (isOrigin ? busyOrigins : busyAliases).set(id, !ends[id].empty());
  }
}

LogicalResult SwapChecker::checkUse(Use use, OpOperand &end) {
  Access access = program.getAccess(*use.operand);
  bool isTarget = end.getOperandNumber() == 1;
  bool disturbs =
      access.writes || access.frees ||
      (isTarget && (access.reads || !isa<MemoryEffectOpInterface>(use.op)));
  if (!disturbs || !mayOverlap(function, use.get(), end.get()))
    return success();
  InFlightDiagnostic error = emitError(use.op->getLoc())
                             << "'" << use.op->getName() << "' "
                             << (isTarget       ? "uses the target"
                                 : access.frees ? "frees the source"
                                                : "writes the source")
                             << " of a copy that may still be under way";
  error.attachNote(end.getOwner()->getLoc()) << "the copy starts here";
  return error;
}

LogicalResult SwapChecker::checkUse(Use use) {
  if (!isa<BaseMemRefType>(use.get().getType()))
    return success();
  IndexSet suspects = holders.getOrigins(use.get());
  suspects.intersect(busyOrigins);
  suspects.unite(busyAliases);
  for (HolderId id : suspects.list())
    for (OpOperand *end : ends[id])
      if (failed(checkUse(use, *end)))
        return failure();
  return success();
}

LogicalResult SwapChecker::run() {
  DenseMap<Operation *, SmallVector<Use, 2>> uses;
  function.graph.forEachStep([&](const Step &step) {
    for (Use use : step.uses)
      uses[use.op].push_back(use);
  });
  auto visit = [&](Operation *op) {
    if (auto swap = SwapOpInterface::getAwaitedBy(op)) {
      track(swap, /*starts=*/false);
      return WalkResult::advance();
    }
    for (Use use : uses.lookup(op))
      if (failed(checkUse(use)))
        return WalkResult::interrupt();
    if (auto swap = dyn_cast<SwapOpInterface>(op))
      track(swap, /*starts=*/true);
    return WalkResult::advance();
  };
  return failure(
      function.op->walk<WalkOrder::PreOrder>(visit).wasInterrupted());
}

LogicalResult verify::checkSwaps(const Program &program,
                                 const Function &function) {
  return function.hasSwaps ? SwapChecker(program, function).run() : success();
}
