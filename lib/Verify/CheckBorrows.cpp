//===- CheckBorrows.cpp - Slots in donated arguments ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/ValueKinds.h"
#include "Verify/Checks.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

LogicalResult verify::checkBorrows(const Function &function) {
  const Holders &holders = *function.holders;
  FunctionOpInterface op = function.op;
  Block &body = op.front();
  // For each slot in borrowed bytes, the argument that they belong to.
  DenseMap<HolderId, HolderId> donors;
  DenseMap<Value, Operation *> borrows;
  for (HolderId id : llvm::seq(holders.size())) {
    Value slot = holders[id].value;
    auto borrow = getOutermostBytes(slot).getDefiningOp<BorrowOp>();
    if (!borrow || borrow.getResult() == slot)
      continue;
    auto donor = dyn_cast<BlockArgument>(borrow.getBuffer());
    if (!donor || donor.getOwner() != &body ||
        !op.getFunctionBody().hasOneBlock() ||
        !isDonated(op, donor.getArgNumber()) ||
        borrows.try_emplace(donor, borrow).first->second != borrow)
      return emitError(borrow.getLoc(),
                       "only an argument marked 'stow.donate' can be borrowed, "
                       "once, and in a function of one block");
    donors[id] = *holders.find(donor);
  }
  if (donors.empty())
    return success();

  // By argument: the last op of the body to use it, and the first to use a
  // slot.
  llvm::MapVector<HolderId, std::pair<Operation *, Operation *>> uses;
  function.graph.forEachStep([&](const Step &step) {
    for (Use use : step.uses) {
      Operation *user = body.findAncestorOpInBlock(*use.op);
      // Work on another stream may run at any time until the return.
      bool isLoose = use.op->hasAttr(annotation::stream) ||
                     op->hasAttr(annotation::anyOrder);
      for (HolderId origin : holders.getOrigins(use.get()).list()) {
        bool isSlot = donors.contains(origin);
        auto &[last, first] = uses[isSlot ? donors[origin] : origin];
        if (isSlot && (!first || user->isBeforeInBlock(first)))
          first = isLoose ? &body.front() : user;
        else if (!isSlot && !isa<BorrowOp>(user) &&
                 (!last || last->isBeforeInBlock(user)))
          last = isLoose ? &body.back() : user;
      }
    }
  });
  for (auto [last, first] : llvm::make_second_range(uses))
    if (last && first && !last->isBeforeInBlock(first)) {
      InFlightDiagnostic error =
          emitError(last->getLoc())
          << "'" << last->getName()
          << "' uses an argument whose bytes a slot has taken";
      error.attachNote(first->getLoc()) << "the slot is used here";
      return error;
    }
  return success();
}
