//===- VerifyPlan.cpp - Checks a plan against its program -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Verify/Checks.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Transforms/MemoryPasses.h"

namespace stow {
#define GEN_PASS_DEF_VERIFYPLAN
#include "stow/Transforms/MemoryPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

static LogicalResult checkPrivate(SlotOp slot) {
  Operation *loop = slot->getParentWithTrait<OpTrait::HasParallelRegion>();
  if (!loop ||
      loop->isAncestor(slot.getArena().getParentBlock()->getParentOp()))
    return success();
  InFlightDiagnostic error =
      emitError(slot.getLoc(), "the iterations of a parallel loop share this "
                               "slot; carve it from a 'stow.lane'");
  error.attachNote(loop->getLoc()) << "the loop";
  return error;
}

static LogicalResult checkEnoughLanes(LaneOp lane) {
  auto loop = cast<LoopLikeOpInterface>(lane->getParentOp());
  uint64_t needed = lane.getType().getDimSize(0);
  for (auto [from, to, step] :
       llvm::zip(*loop.getLoopLowerBounds(), *loop.getLoopUpperBounds(),
                 *loop.getLoopSteps())) {
    auto start = getConstantIntValue(from), end = getConstantIntValue(to),
         stride = getConstantIntValue(step);
    if (!start || !end || stride.value_or(0) < 1)
      return success();
    needed = llvm::SaturatingMultiply<uint64_t>(
        needed,
        *end > *start ? llvm::divideCeil(uint64_t(*end) - *start, *stride) : 0);
  }
  int64_t available = lane.getLanes().getType().getDimSize(0);
  if (needed <= uint64_t(available))
    return success();
  return emitError(lane.getLoc())
         << "the lanes of all iterations take " << needed
         << " bytes, but there are " << available;
}

namespace {
struct VerifyPlanPass : stow::impl::VerifyPlanBase<VerifyPlanPass> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (failed(verify()))
      signalPassFailure();
  }

private:
  LogicalResult verify();
};
} // namespace

LogicalResult VerifyPlanPass::verify() {
  SymbolTableCollection symbols;
  SetVector<Operation *> pending;
  DenseMap<Operation *, SetVector<Operation *>> callers;
  bool hasSwaps = false;
  WalkResult walked = getOperation().walk([&](Operation *op) -> WalkResult {
    hasSwaps |= isa<SwapOpInterface>(op);
    if (auto function = dyn_cast<FunctionOpInterface>(op);
        function && !function.isExternal())
      pending.insert(op);
    if (auto call = dyn_cast<CallOpInterface>(op))
      if (auto caller = op->getParentOfType<FunctionOpInterface>())
        callers[call.resolveCallableInTable(&symbols)].insert(caller);
    if (auto slot = dyn_cast<SlotOp>(op))
      return checkPrivate(slot);
    if (auto lane = dyn_cast<LaneOp>(op))
      return checkEnoughLanes(lane);
    return success();
  });
  if (walked.wasInterrupted())
    return failure();

  // A caller is checked again whenever a callee turns out to return more.
  DenseMap<Operation *, ReturnedArguments> returned;
  auto countReturned = [&](Operation *function) {
    size_t count = 0;
    for (const auto &arguments : returned[function])
      count += arguments.size();
    return count;
  };
  while (!pending.empty()) {
    for (Operation *function : pending.takeVector()) {
      size_t before = countReturned(function);
      FailureOr<UsedSlots> slots = checkOwnership(function, symbols, returned);
      if (failed(slots) || failed(checkOrder(function, slots->byOp)) ||
          failed(checkSwaps(function, slots->byValue, symbols, hasSwaps)))
        return failure();
      if (countReturned(function) != before)
        pending.insert_range(callers[function]);
    }
  }
  return success();
}
