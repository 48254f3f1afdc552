//===- Pools.cpp - The limits of each pool --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verify/Pools.h"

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
              attr.getAlignment().value_or(options.alignment)};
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
