//===- PlanQuery.cpp - Reads a plan from planned IR -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/PlanQuery.h"

#include "Analysis/Target/Pools.h"
#include "Dialect/ValueKinds.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"

using namespace mlir;
using namespace stow;

using Kind = PlannedArena::Kind;

static Attribute getSpace(Value bytes) {
  return cast<MemRefType>(bytes.getType()).getMemorySpace();
}

/// A result is lent to the first pool of its memory space. Only a target can
/// give a space several.
static StringAttr getPoolOfResult(Value result, ArrayRef<PlannedArena> arenas) {
  auto module = result.getParentRegion()->getParentOfType<ModuleOp>();
  while (module && !module->hasAttr(annotation::target))
    module = module->getParentOfType<ModuleOp>();
  if (module) {
    SmallVector<Pool, 0> pools = getPools(module, PlannerOptions());
    return pools[findDevicePool(pools, getSpace(result))].name;
  }
  for (const PlannedArena &arena : arenas)
    if (getSpace(arena.value) == getSpace(result) &&
        arena.pool != annotation::hostPool)
      return arena.pool;
  return StringAttr::get(result.getContext(), "device");
}

void PlanQuery::findArenas(FunctionOpInterface function) {
  DenseMap<Value, StringAttr> pools;
  auto add = [&](Kind kind, Value value, StringAttr pool) {
    pools[value] = pool;
    arenas.push_back(
        {kind, value, pool, cast<MemRefType>(value.getType()).getDimSize(0)});
  };
  for (auto [index, argument] : llvm::enumerate(function.getArguments()))
    if (auto pool =
            function.getArgAttrOfType<StringAttr>(index, annotation::arena))
      if (auto type = dyn_cast<MemRefType>(argument.getType());
          type && type.getRank() == 1)
        add(Kind::Argument, argument, pool);
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto arena = dyn_cast<ArenaOp>(op)) {
      add(arena.getGlobal() ? Kind::Global : Kind::Alloc, arena,
          arena.getPoolAttr());
      alignment = std::max<int64_t>(alignment, arena.getAlignment());
    } else if (auto lane = dyn_cast<LaneOp>(op)) {
      StringAttr pool = pools.lookup(lane.getLanes());
      add(Kind::Lane, lane,
          pool ? pool : getPoolOfResult(lane.getLanes(), arenas));
    } else if (auto slot = dyn_cast<SlotOp>(op)) {
      Value bytes = slot.getArena();
      if (!pools.contains(bytes))
        add(bytes.getDefiningOp<BorrowOp>() ? Kind::Donated : Kind::Result,
            bytes, getPoolOfResult(bytes, arenas));
      pools[slot] = pools.lookup(bytes);
    }
  });
}

static SmallVector<int64_t, 4> getStrides(MemRefType type) {
  SmallVector<int64_t, 4> strides;
  int64_t offset = 0;
  return succeeded(type.getStridesAndOffset(strides, offset))
             ? strides
             : SmallVector<int64_t, 4>();
}

PlanQuery::PlanQuery(Operation *function) {
  aliased.resize(cast<FunctionOpInterface>(function).getNumResults());
  for (auto [argument, result] :
       getAliases(cast<FunctionOpInterface>(function)))
    aliased[result] = argument;
  if (cast<FunctionOpInterface>(function).isExternal())
    return;
  if (auto attr =
          function->getAttrOfType<IntegerAttr>(annotation::arenaAlignment))
    alignment = attr.getInt();

  // Each list is complete before anything points into it.
  findArenas(cast<FunctionOpInterface>(function));
  DenseMap<Value, const PlannedArena *> arenaOfValue;
  for (const PlannedArena &arena : arenas)
    arenaOfValue[arena.value] = &arena;
  function->walk([&](SlotOp slot) {
    slotOfValue[slot] = slots.size();
    slots.push_back({slot, arenaOfValue.lookup(slot.getArena()),
                     slot.getOffsets(), slot.getByteSize(), slot.getTurns()});
  });

  DataLayout layout = DataLayout::closest(function);
  function->walk([&](SwapOpInterface swap) {
    bool isToHost = isa<SwapOutOp>(*swap);
    const PlannedSlot *source = findSlot(swap.getSource()),
                      *target = findSlot(swap.getTarget());
    MemRefType dense =
        MemRefType::Builder(swap.getSource().getType()).setLayout({});
    swaps.push_back({swap, swap.getWait(), isToHost, isToHost ? source : target,
                     isToHost ? target : source, getByteSize(dense, layout),
                     dense.getShape(), getStrides(swap.getSource().getType()),
                     getStrides(swap.getTarget().getType()),
                     swap.getCondition()});
  });
}

int64_t PlanQuery::getArenaSize(StringRef pool) const {
  int64_t size = 0;
  for (const PlannedArena &arena : arenas)
    if (arena.kind != Kind::Lane && arena.kind != Kind::Result &&
        arena.kind != Kind::Donated && arena.pool == pool)
      size += arena.size;
  return size;
}

const PlannedSlot *PlanQuery::findSlot(Value buffer) const {
  auto entry = slotOfValue.find(getViewRoot(buffer));
  return entry == slotOfValue.end() ? nullptr : &slots[entry->second];
}
