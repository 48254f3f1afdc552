//===- CheckHostPool.cpp - Keeps compute off the host pool ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/ValueKinds.h"
#include "Verify/Checks.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

namespace {
enum Side : unsigned { Device, Host };
} // namespace

/// Whether the op needs the bytes where they are: it touches them, or hands
/// them to a callee or a caller.
static bool needsBytes(const Program &program, Use use) {
  if (isa<CallOpInterface>(use.op) || use.op->hasTrait<OpTrait::IsTerminator>())
    return true;
  Access access = program.getAccess(*use.operand);
  return access.reads || access.writes || !isa<MemoryEffectOpInterface>(use.op);
}

static LogicalResult checkUse(const Program &program, Use use,
                              const IndexSet &sides) {
  bool wantsHost = expectsHost(*use.operand, program.getSymbols());
  if (!sides.contains(wantsHost ? Device : Host))
    return success();
  Operation *op = use.op;
  if (isa<SwapOpInterface>(op))
    return emitError(op->getLoc())
           << "the " << (use.operand->getOperandNumber() ? "target" : "source")
           << " of '" << op->getName() << "' must " << (wantsHost ? "" : "not ")
           << "be in the host pool";
  // A callee can copy from any buffer.
  if (wantsHost || !needsBytes(program, use))
    return success();
  return emitError(op->getLoc())
         << "'" << op->getName()
         << "' uses a buffer of the host pool, which only swaps may touch";
}

LogicalResult verify::checkHostPool(const Program &program,
                                    const Function &function) {
  const Holders &holders = *function.holders;
  std::vector<IndexSet> sides(holders.size());
  for (auto [id, side] : llvm::enumerate(sides))
    if (holders[id].kind != Holder::Kind::Choice)
      side.insert(isOnHost(holders[id].value, program.getSymbols()) ? Host
                                                                    : Device);
  // A callee declares where its results are.
  holders.spread(sides, /*intoDerived=*/false);

  LogicalResult result = success();
  function.graph.forEachStep([&](const Step &step) {
    for (Use use : step.uses)
      if (std::optional<HolderId> id = holders.find(use.get());
          id && succeeded(result) && isa<BaseMemRefType>(use.get().getType()) &&
          !isa<WaitOp>(use.op))
        result = checkUse(program, use, sides[*id]);
  });
  return result;
}
