//===- Pools.cpp - The pools of a module's target -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Target/Pools.h"

#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/Attributes.h"
#include "stow/Dialect/Interfaces.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace stow;

/// A memref type spells memory space 0 as no space at all.
static Attribute normalizeSpace(Attribute space) {
  auto number = dyn_cast_if_present<IntegerAttr>(space);
  return number && number.getValue().isZero() ? Attribute() : space;
}

static bool isHost(const Pool &pool) {
  return pool.name == annotation::hostPool;
}

static Pool convertPool(PoolAttr attr, int64_t defaultAlignment) {
  Pool pool{attr.getName(),
            normalizeSpace(attr.getSpace()),
            attr.getCapacity(),
            attr.getAlignment().value_or(defaultAlignment),
            {attr.getGranule(), attr.getSpare()}};
  if (DenseI64ArrayAttr ends = attr.getReserved())
    for (int64_t i = 0; i < ends.size(); i += 2)
      pool.reserved.push_back({ends[i], ends[i + 1]});
  return pool;
}

static SetVector<Attribute> collectSpaces(ModuleOp module) {
  SetVector<Attribute> spaces;
  auto note = [&](Type type) {
    if (auto buffer = dyn_cast<BaseMemRefType>(type))
      if (buffer.getMemorySpace())
        spaces.insert(buffer.getMemorySpace());
  };
  module.walk([&](Operation *op) {
    llvm::for_each(op->getResultTypes(), note);
    if (auto needs = dyn_cast<MemoryNeedsOpInterface>(op))
      llvm::for_each(needs.getWorkspaceTypes(), note);
  });
  return spaces;
}

SmallVector<Pool, 0> stow::getPools(ModuleOp module,
                                    const PlannerOptions &options) {
  SmallVector<Pool, 0> pools;
  auto add = [&](const Twine &name, Attribute space,
                 std::optional<int64_t> capacity) {
    pools.push_back({StringAttr::get(module.getContext(), name), space,
                     capacity, options.alignment});
  };

  if (auto target = module->getAttrOfType<TargetAttr>(annotation::target)) {
    for (auto pool : target.getPools().getAsRange<PoolAttr>())
      pools.push_back(convertPool(pool, options.alignment));
    pools.front().takesBudget = true;
    if (options.budget)
      pools.front().capacity = options.budget;
  } else {
    add("device", Attribute(), options.budget);
    for (Attribute space : collectSpaces(module))
      add("device" + Twine(pools.size()), space, options.budget);
    for (Pool &pool : pools)
      pool.takesBudget = true;
  }
  if (llvm::none_of(pools, isHost))
    add(annotation::hostPool, Attribute(), std::nullopt);
  if (options.hostBudget)
    pools[findHostPool(pools)].capacity = options.hostBudget;
  return pools;
}

unsigned stow::findHostPool(ArrayRef<Pool> pools) {
  return llvm::find_if(pools, isHost) - pools.begin();
}

unsigned stow::findDevicePool(ArrayRef<Pool> pools, Attribute space) {
  const Pool *pool = llvm::find_if(pools, [&](const Pool &pool) {
    return pool.space == space && !isHost(pool);
  });
  if (pool == pools.end())
    pool = llvm::find_if_not(pools, isHost);
  return pool == pools.end() ? 0 : pool - pools.begin();
}

FailureOr<unsigned> stow::findPool(ArrayRef<Pool> pools, Operation *op,
                                   Attribute space) {
  auto name = op->getAttrOfType<StringAttr>(annotation::pool);
  const Pool *pool = llvm::find_if(pools, [&](const Pool &pool) {
    return name ? pool.name == name : pool.space == space && !isHost(pool);
  });
  if (pool == pools.end() && name)
    return op->emitError("the target has no pool named ") << name;
  if (pool == pools.end() && space)
    return op->emitError("the target has no pool in memory space ") << space;
  if (pool == pools.end())
    return op->emitError("the target has no pool in the default memory space");
  if (pool->space != space)
    return op->emitError("the buffer is not in the memory space of pool ")
           << name;
  return unsigned(pool - pools.begin());
}
