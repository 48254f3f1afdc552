//===- BufferUses.cpp - Who touches each buffer ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/BufferUses.h"

#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/MemoryOps.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace stow;

bool BufferUses::Access::merge(const Access &other) {
  auto before = std::tuple(agent, isShared, mayChange);
  isShared |= other.isShared || (agent && other.agent && agent != other.agent);
  mayChange |= other.mayChange;
  agent = agent ? agent : other.agent;
  return before != std::tuple(agent, isShared, mayChange);
}

BufferUses::Agent BufferUses::getAgent(Operation *op) {
  for (; !isa<FunctionOpInterface>(op); op = op->getParentOp()) {
    auto launch = dyn_cast<gpu::AsyncOpInterface>(op);
    if (isa<async::ExecuteOp, async::CallOp>(op) ||
        (launch && launch.getAsyncToken()))
      return {op, 0};
    if (auto stream = op->getAttrOfType<IntegerAttr>(annotation::stream))
      return {nullptr, stream.getInt()};
  }
  return {nullptr, 0};
}

BufferUses::BufferUses(FunctionOpInterface function)
    : timeline(function),
      flow(function, timeline,
           [](CallOpInterface) -> const CalleeSummary * { return nullptr; }),
      accesses(flow.holders.size()) {
  for (auto [holder, access] : llvm::zip_equal(flow.holders, accesses)) {
    access.mayChange =
        holder.escape || holder.returned || !holder.deallocations.empty();
    for (const Holder::Use &use : holder.uses)
      if (use.isAccess())
        access.merge({getAgent(use.op), /*isShared=*/false, use.writes});
  }
  flow.propagateBackward([&](HolderId source, HolderId target) {
    return accesses[source].merge(accesses[target]);
  });
}

bool BufferUses::isReadOnly(Value buffer) const {
  std::optional<HolderId> id = flow.findHolder(buffer);
  return !id || !accesses[*id].mayChange;
}

bool BufferUses::isShared(Value buffer) const {
  std::optional<HolderId> id = flow.findHolder(buffer);
  return id && accesses[*id].isShared;
}

SmallVector<Operation *> BufferUses::getWriters(Value buffer) const {
  llvm::SmallSetVector<Operation *, 4> writers;
  if (std::optional<HolderId> id = flow.findHolder(buffer))
    for (const Holder::Use &use : flow.holders[*id].uses)
      if (use.writes && !isa<WaitOp>(use.op))
        writers.insert(use.op);
  return llvm::to_vector(writers);
}

bool BufferUses::isRecomputed(Value buffer) const {
  std::optional<HolderId> id = flow.findHolder(buffer);
  return id && llvm::any_of(flow.holders[*id].uses, [](const Holder::Use &use) {
           return use.writes && use.op->hasAttr(annotation::recomputed);
         });
}
