//===- Budget.cpp - What counts against a capacity ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/Budget.h"

#include "Allocation/IndexWidth.h"
#include "Allocation/ModulePlanner.h"
#include "Allocation/OutParameters.h"
#include "Analysis/Target/Timing.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"

using namespace mlir;
using namespace stow;

/// An out-parameter of dynamic shape is as large as the slot copied into it.
static std::optional<int64_t> getOutParameterSize(const FunctionPlan &plan,
                                                  Value parameter) {
  auto type = cast<MemRefType>(parameter.getType());
  if (type.hasStaticShape())
    return getByteSize(type, DataLayout::closest(plan.function));
  Operation *writer = parameter.hasOneUse() ? *parameter.user_begin() : nullptr;
  Operation *source = isa_and_present<memref::CopyOp, SwapOutOp>(writer)
                          ? getViewRoot(writer->getOperand(0)).getDefiningOp()
                          : nullptr;
  for (const BufferPlan &buffer : plan.buffers)
    if (buffer.site.op == source && buffer.site.kind == Site::Kind::Allocation)
      return buffer.size;
  return std::nullopt;
}

SmallVector<std::pair<BlockArgument, int64_t>>
stow::getOutParameters(const ModulePlan &plan, const FunctionPlan &function,
                       unsigned pool) {
  SmallVector<std::pair<BlockArgument, int64_t>> parameters;
  FunctionOpInterface op = function.function;
  for (auto [index, argument] : llvm::enumerate(op.getArguments())) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type || !op.getArgAttr(index, "bufferize.result"))
      continue;
    bool isInPool =
        op.getArgAttr(index, annotation::pool)
            ? pool == findHostPool(plan.pools)
            : pool == findDevicePool(plan.pools, type.getMemorySpace()) &&
                  plan.pools[pool].space == type.getMemorySpace();
    if (isInPool)
      parameters.emplace_back(
          argument,
          getOutParameterSize(function, argument).value_or(INT64_MAX));
  }
  return parameters;
}

uint64_t stow::getBudgetedBytes(const ModulePlan &plan,
                                const FunctionPlan &function, unsigned pool) {
  uint64_t results = 0;
  for (auto [argument, bytes] : getOutParameters(plan, function, pool))
    results = std::min<uint64_t>(results + bytes, INT64_MAX);
  return function.getTotal(pool) + results;
}

int64_t stow::getNeed(const ModulePlan &plan, unsigned pool) {
  uint64_t need = 0;
  for (const FunctionPlan &function : plan.functions)
    if (function.isEntry && !function.heap[pool].unbounded)
      need = std::max(need, getBudgetedBytes(plan, function, pool));
  return std::min<uint64_t>(need, INT64_MAX);
}

int64_t stow::getNeededBudget(const ModulePlan &plan) {
  int64_t need = 0;
  for (auto [index, pool] : llvm::enumerate(plan.pools))
    if (pool.takesBudget)
      need = std::max(need, getNeed(plan, index));
  return need;
}

bool stow::hasUnboundedPool(const ModulePlan &plan) {
  for (const FunctionPlan &function : plan.functions)
    for (auto [pool, heap] : llvm::zip_equal(plan.pools, function.heap))
      if (function.isEntry && pool.capacity && heap.unbounded)
        return true;
  return false;
}

double stow::predictSeconds(const ModulePlan &plan) {
  double seconds = 0;
  for (const FunctionPlan &function : plan.functions)
    if (function.isEntry)
      seconds += predictTiming(function.function).seconds;
  return seconds;
}

FailureOr<PlannedModule> stow::previewPlan(ModuleOp module,
                                           const PlannerOptions &options) {
  PlannedModule planned{module};
  if (options.arena == ArenaSource::Global) {
    module = *planned.copies.emplace_back(cloneDetached(module));
    if (failed(convertResultsToOutParameters(module)))
      return failure();
  }
  FailureOr<ModulePlan> plan = planModule(module, options);
  if (failed(plan))
    return failure();
  planned.plan = std::move(*plan);
  return planned;
}
