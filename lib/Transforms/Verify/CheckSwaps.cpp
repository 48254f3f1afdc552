//===- CheckSwaps.cpp - Check swaps and host buffers ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/ValueKinds.h"
#include "Transforms/Verify/Checks.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace stow;

/// Whether the op may read or write the operand's bytes, or hand them to a
/// value that is no view of it.
static bool usesBytes(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (!isa<BaseMemRefType>(operand.get().getType()) || readsOnlyShape(op) ||
      isa<SlotOp, LaneOp>(op) || getViewedOperand(op).first == &operand)
    return false;
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  return !effects || op->hasTrait<OpTrait::IsTerminator>() ||
         isa<SelectLikeOpInterface>(op) ||
         effects.getEffectOnValue<MemoryEffects::Read>(operand.get()) ||
         effects.getEffectOnValue<MemoryEffects::Write>(operand.get());
}

/// Whether the op is known to write the operand's bytes, itself or in a callee.
static bool writes(OpOperand &operand, SymbolTableCollection &symbols) {
  llvm::SmallSetVector<OpOperand *, 8> uses;
  uses.insert(&operand);
  auto follow = [&](Value value) {
    uses.insert_range(llvm::make_pointer_range(value.getUses()));
  };
  for (size_t next = 0; next < uses.size(); ++next) {
    OpOperand *use = uses[next];
    Operation *op = use->getOwner();
    if (auto effects = dyn_cast<MemoryEffectOpInterface>(op);
        effects && effects.getEffectOnValue<MemoryEffects::Write>(use->get()))
      return true;
    if (auto [source, view] = getViewedOperand(op); source == use)
      follow(view);
    auto call = dyn_cast<CallOpInterface>(op);
    auto callee = dyn_cast_if_present<FunctionOpInterface>(
        call ? call.resolveCallableInTable(&symbols) : nullptr);
    if (callee && !callee.isExternal())
      for (auto [passed, argument] :
           llvm::zip(call.getArgOperands(), callee.getArguments()))
        if (passed == use->get())
          follow(argument);
  }
  return false;
}

namespace {
class SwapChecker {
public:
  SwapChecker(const SlotsOfValues &slots, SymbolTableCollection &symbols,
              bool hasSwaps)
      : slots(slots), symbols(symbols), hasSwaps(hasSwaps) {}

  LogicalResult visit(Operation *op);

private:
  LogicalResult checkPool(OpOperand &operand);
  LogicalResult checkUndisturbed(OpOperand &operand, Value buffer);
  void track(SwapOpInterface swap, bool starts);

  const SlotsOfValues &slots;
  SymbolTableCollection &symbols;
  bool hasSwaps, hasWarned = false;
  /// The copies under way, by the roots of their ends.
  DenseMap<Value, llvm::SmallSetVector<Operation *, 1>> copies;
};
} // namespace

LogicalResult SwapChecker::checkPool(OpOperand &operand) {
  Operation *op = operand.getOwner();
  bool isHost = isOnHost(operand.get(), symbols);
  if (isHost == expectsHost(operand, symbols))
    return success();
  if (isa<SwapOpInterface>(op))
    return emitError(op->getLoc())
           << "the " << (operand.getOperandNumber() ? "target" : "source")
           << " of '" << op->getName() << "' must " << (isHost ? "not " : "")
           << "be in the host pool";
  // A callee can copy from any buffer.
  if (!isHost || std::exchange(hasWarned, !hasSwaps))
    return success();
  (hasSwaps ? emitError(op->getLoc()) : emitWarning(op->getLoc()))
      << "'" << op->getName()
      << "' uses a buffer of the host pool, which only swaps may touch";
  return failure(hasSwaps);
}

/// `buffer` is the operand's value, or a slot that it may point into.
LogicalResult SwapChecker::checkUndisturbed(OpOperand &operand, Value buffer) {
  Operation *op = operand.getOwner();
  auto found = copies.find(getViewRoot(buffer));
  if (found == copies.end())
    return success();
  for (Operation *copy : found->second) {
    auto swap = cast<SwapOpInterface>(copy);
    bool isTarget = getViewRoot(swap.getTarget()) == found->first;
    // Views of one buffer may lie apart, which is not for us to decide.
    Value end = isTarget ? swap.getTarget() : swap.getSource();
    if ((!isTarget && !writes(operand, symbols)) ||
        (end != buffer && end != found->first && buffer != found->first))
      continue;
    InFlightDiagnostic error =
        emitError(op->getLoc())
        << "'" << op->getName() << "' "
        << (isTarget ? "uses the target" : "writes the source")
        << " of a copy that may still be under way";
    error.attachNote(swap.getLoc()) << "the copy starts here";
    return error;
  }
  return success();
}

void SwapChecker::track(SwapOpInterface swap, bool starts) {
  for (Value end : swap->getOperands())
    if (starts)
      copies[getViewRoot(end)].insert(swap);
    else
      copies[getViewRoot(end)].remove(swap);
}

LogicalResult SwapChecker::visit(Operation *op) {
  if (auto swap = SwapOpInterface::getAwaitedBy(op)) {
    track(swap, /*starts=*/false);
    return success();
  }
  for (OpOperand &operand : op->getOpOperands()) {
    if (!usesBytes(operand))
      continue;
    Value value = operand.get();
    if (failed(checkPool(operand)) || failed(checkUndisturbed(operand, value)))
      return failure();
    // A slot with several offsets picks one to which no earlier value points.
    for (SlotOp slot : slots.lookup(value))
      if (slot.getResult() != getViewRoot(value) && slot.getAvoided().empty() &&
          failed(checkUndisturbed(operand, slot)))
        return failure();
  }
  if (auto swap = dyn_cast<SwapOpInterface>(op))
    track(swap, /*starts=*/true);
  return success();
}

LogicalResult stow::checkSwaps(Operation *function, const SlotsOfValues &slots,
                               SymbolTableCollection &symbols, bool hasSwaps) {
  SwapChecker checker(slots, symbols, hasSwaps);
  return failure(function
                     ->walk<WalkOrder::PreOrder>([&](Operation *op) {
                       return WalkResult(checker.visit(op));
                     })
                     .wasInterrupted());
}
