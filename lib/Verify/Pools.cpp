//===- Pools.cpp - The limits of each pool --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verify/Pools.h"

#include "Verify/Program.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/Attributes.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

/// A memref type spells memory space 0 as no space at all.
static Attribute getSpace(PoolAttr pool) {
  auto number = dyn_cast_if_present<IntegerAttr>(pool.getSpace());
  return number && number.getValue().isZero() ? Attribute() : pool.getSpace();
}

bool Pools::haveCapacities() const {
  bool found = limits.budget || limits.hostBudget;
  root->walk([&](ModuleOp module) {
    if (auto target = module->getAttrOfType<TargetAttr>(annotation::target))
      for (auto pool : target.getPools().getAsRange<PoolAttr>())
        found |= pool.getCapacity().has_value();
  });
  return found;
}

std::optional<Pool> Pools::find(Operation *function, StringAttr name,
                                Attribute space) const {
  Operation *owner = function;
  while (owner != root && !owner->hasAttr(annotation::target))
    owner = owner->getParentOp();
  auto target = owner->getAttrOfType<TargetAttr>(annotation::target);
  // The options do not speak of a nested module with a target of its own.
  PlanLimits options = owner == root ? limits : PlanLimits();
  bool isHost = name && name == annotation::hostPool;

  for (auto [index, entry] : llvm::enumerate(
           target ? target.getPools().getValue() : ArrayRef<Attribute>())) {
    auto attr = cast<PoolAttr>(entry);
    if (name
            ? attr.getName() != name
            : getSpace(attr) != space || attr.getName() == annotation::hostPool)
      continue;
    Pool pool{attr.getName(), attr.getCapacity(),
              attr.getAlignment().value_or(options.alignment),
              attr.getGranule(), attr.getSpare()};
    if (attr.getReserved())
      pool.reserved = attr.getReserved();
    if (index == 0 && options.budget)
      pool.capacity = options.budget;
    if (isHost && options.hostBudget)
      pool.capacity = options.hostBudget;
    return pool;
  }
  if (isHost)
    return Pool{name, options.hostBudget, options.alignment};
  if (target)
    return std::nullopt;
  return Pool{space ? space : StringAttr::get(function->getContext(), "device"),
              options.budget, options.alignment};
}

std::optional<Pool> Pools::find(Value bytes) const {
  bytes = getOutermostBytes(bytes);
  auto function =
      bytes.getParentRegion()->getParentOfType<FunctionOpInterface>();
  StringAttr name;
  if (auto arena = bytes.getDefiningOp<ArenaOp>())
    name = arena.getPoolAttr();
  else if (Operation *op = bytes.getDefiningOp())
    name = op->getAttrOfType<StringAttr>(annotation::pool);
  else if (bytes.getParentBlock() == &function.front())
    name = function.getArgAttrOfType<StringAttr>(
        cast<BlockArgument>(bytes).getArgNumber(), annotation::arena);
  return find(function, name,
              cast<BaseMemRefType>(bytes.getType()).getMemorySpace());
}

int64_t Pools::getFootprint(SlotOp slot) const {
  uint64_t size = slot.getByteSize();
  std::optional<Pool> pool = size ? find(slot) : std::nullopt;
  if (!pool)
    return size;
  // An offset may be added to this without overflow.
  uint64_t most = INT64_MAX - *llvm::max_element(slot.getOffsets());
  return std::min(
      most, llvm::alignTo(std::min(most, size + pool->spare), pool->granule));
}
