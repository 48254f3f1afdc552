//===- CheckEscapes.cpp - Finds slots that are freed or returned ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verify/Checks.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

/// The condition without which `op` does not run, or null.
static Value getGuard(Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
  return branch && op->getBlock() == branch.thenBlock() ? branch.getCondition()
                                                        : Value();
}

/// Whether `buffer` may be one of `slots` while `flag` is true. An ownership
/// flag travels beside its buffer, so the two are followed back together.
static bool mayBeSlotWhen(Value flag, Value buffer, const IndexSet &slots,
                          const Function &function) {
  const Holders &holders = *function.holders;
  llvm::SmallSetVector<std::pair<Value, Value>, 4> pairs;
  pairs.insert({flag, buffer});
  for (size_t next = 0; next < pairs.size(); ++next) {
    std::tie(flag, buffer) = pairs[next];
    if (!holders.getOrigins(buffer).intersects(slots) ||
        matchPattern(flag, m_Zero()))
      continue;
    SmallVector<std::pair<Value, Value>> earlier =
        function.graph.stepBack(flag, holders[*holders.find(buffer)].value);
    if (earlier.empty())
      return true;
    pairs.insert_range(earlier);
  }
  return false;
}

LogicalResult verify::checkEscapes(const Function &function) {
  const Holders &holders = *function.holders;
  IndexSet slots, slotsOfArenas;
  for (HolderId id : llvm::seq(holders.size()))
    if (Value value = holders[id].value; value.getDefiningOp<SlotOp>()) {
      slots.insert(id);
      if (isa_and_present<ArenaOp, BorrowOp>(
              getOutermostBytes(value).getDefiningOp()))
        slotsOfArenas.insert(id);
    }

  bool failed = false;
  auto refuse = [&](Use use, IndexSet culprits, StringRef message) {
    if (std::exchange(failed, true))
      return;
    culprits.intersect(holders.getOrigins(use.get()));
    emitError(use.op->getLoc(), message)
            .attachNote(holders[culprits.list().front()].value.getLoc())
        << "the slot";
  };
  function.graph.forEachStep([&](const Step &step) {
    for (Use use : step.uses) {
      const IndexSet &origins = holders.getOrigins(use.get());
      if (function.isReturn(step) && origins.intersects(slotsOfArenas))
        refuse(use, slotsOfArenas, "may return memory of the function's arena");
      if (!origins.intersects(slots) ||
          !hasEffect<MemoryEffects::Free>(use.op, use.get()))
        continue;
      if (Value flag = getGuard(use.op);
          !flag || mayBeSlotWhen(flag, use.get(), slots, function))
        refuse(use, slots, "may free memory of an arena");
    }
  });
  return failure(failed);
}
