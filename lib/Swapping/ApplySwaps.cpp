//===- ApplySwaps.cpp - Write planned swaps into a copy -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Swapping/ApplySwaps.h"

#include "Analysis/Target/Pools.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/MemoryOps.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace stow;

using Kind = swaps::Event::Kind;

namespace {
class SwapWriter {
public:
  SwapWriter(const IRMapping &clones, ArrayRef<Pool> pools, unsigned pool)
      : clones(clones), pools(pools), pool(pool),
        builder(pools.front().name.getContext()) {}

  void write(const BlockSwaps &swaps);
  void eraseDeadViews();

private:
  /// What all places of one buffer share.
  struct Home {
    Value root, host;
    SmallVector<Value> extents;
  };
  /// One stay on the device.
  struct Place {
    swaps::StepId from = 0;

    /// From the original's views to those of this place.
    DenseMap<Value, Value> views;
  };

  const Home &getHome(const Movable &movable);
  Value allocate(const Movable &movable, ValueRange extents, unsigned inPool);
  Value rebuild(Value view, Place &place, Operation *user);

  const IRMapping &clones;
  ArrayRef<Pool> pools;
  unsigned pool;
  OpBuilder builder;
  llvm::MapVector<const Movable *, Home> homes;
};
} // namespace

Value SwapWriter::allocate(const Movable &movable, ValueRange extents,
                           unsigned inPool) {
  MemRefType type = MemRefType::Builder(movable.root.getType())
                        .setMemorySpace(pools[inPool].space);
  auto alloc = memref::AllocOp::create(
      builder, movable.root.getLoc(), type, extents,
      movable.alignment > 1 ? builder.getI64IntegerAttr(movable.alignment)
                            : nullptr);
  if (inPool != findDevicePool(pools, pools[inPool].space))
    alloc->setDiscardableAttr(annotation::pool, pools[inPool].name);
  if (!extents.empty() && ShapedType::isStaticShape(movable.largestShape))
    alloc->setDiscardableAttr(annotation::bound,
                              builder.getI64ArrayAttr(movable.largestShape));
  return alloc;
}

const SwapWriter::Home &SwapWriter::getHome(const Movable &movable) {
  Home &home = homes[&movable];
  if (home.root)
    return home;
  home.root = home.host = clones.lookup(Value(movable.root));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointAfterValue(home.root);
  MemRefType type = movable.root.getType();
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      home.extents.push_back(builder.createOrFold<memref::DimOp>(
          home.root.getLoc(), home.root, dim));
  if (!movable.livesOnHost)
    home.host = allocate(movable, home.extents, findHostPool(pools));
  return home;
}

/// `user` stands in the place's block, and later calls name no earlier one.
Value SwapWriter::rebuild(Value view, Place &place, Operation *user) {
  SmallVector<Value> missing;
  for (Value part = view; !place.views.contains(part);
       part = getViewedOperand(part.getDefiningOp()).first->get())
    missing.push_back(part);
  for (Value part : llvm::reverse(missing)) {
    Operation *op = part.getDefiningOp();
    builder.setInsertionPoint(user->isAncestor(op) ? op : user);
    OpOperand *source = getViewedOperand(op).first;
    Value moved = place.views.at(source->get());
    Operation *copy = builder.clone(*op);
    copy->setOperand(source->getOperandNumber(), moved);
    Value result = place.views[part] = getViewedOperand(copy).second;

    // A host buffer may lie in another memory space than its copy.
    auto getSpace = [](Value value) {
      return cast<BaseMemRefType>(value.getType()).getMemorySpace();
    };
    if (getSpace(part) != getSpace(source->get()))
      continue;
    if (auto type = dyn_cast<MemRefType>(result.getType()))
      result.setType(MemRefType::Builder(type).setMemorySpace(getSpace(moved)));
    else
      result.setType(UnrankedMemRefType::get(getElementTypeOrSelf(result),
                                             getSpace(moved)));
  }
  return place.views.at(view);
}

void SwapWriter::write(const BlockSwaps &swaps) {
  struct State {
    Value device, token;
    std::vector<Place> places;
  };
  std::vector<State> states(swaps.members.size());
  for (const swaps::Event &event : swaps.events) {
    const Movable &movable = *swaps.members[event.buffer].movable;
    const Home &home = getHome(movable);
    State &state = states[event.buffer];
    Location loc = home.root.getLoc();
    Operation *next = clones.lookup(swaps.steps[event.position]);
    builder.setInsertionPoint(next);
    if (event.kind == Kind::WaitOut || event.kind == Kind::WaitIn) {
      WaitOp::create(builder, loc, state.token);
    } else if (event.kind == Kind::StartOut) {
      state.token =
          SwapOutOp::create(builder, loc, builder.getType<TokenType>(),
                            state.device ? state.device : home.root, home.host);
    } else {
      state.device = allocate(movable, home.extents, pool);
      state.places.push_back({event.position, {{home.root, state.device}}});
      if (event.kind == Kind::StartIn)
        state.token =
            SwapInOp::create(builder, loc, builder.getType<TokenType>(),
                             home.host, state.device);
    }
  }

  for (auto [member, state] : llvm::zip_equal(swaps.members, states))
    for (auto [step, access] : member.accesses) {
      auto after = llvm::partition_point(
          state.places,
          [step = step](const Place &place) { return place.from <= step; });
      if (after == state.places.begin())
        continue;
      Value view = clones.lookup(access->view);
      clones.lookup(access->op)
          ->replaceUsesOfWith(view, rebuild(view, *std::prev(after),
                                            clones.lookup(swaps.steps[step])));
    }
}

static void eraseUnusedViews(Value root) {
  SmallVector<Operation *> views;
  auto addViews = [&](Value value) {
    for (OpOperand &use : value.getUses())
      if (getViewedOperand(use.getOwner()).first == &use &&
          isMemoryEffectFree(use.getOwner()))
        views.push_back(use.getOwner());
  };
  addViews(root);
  for (size_t next = 0; next < views.size(); ++next)
    addViews(getViewedOperand(views[next]).second);
  for (Operation *view : llvm::reverse(views))
    if (view->use_empty())
      view->erase();
}

void SwapWriter::eraseDeadViews() {
  for (auto &[movable, home] : homes) {
    eraseUnusedViews(home.root);
    // A buffer that is only ever replaced needs no place to wait in.
    for (Value value :
         {home.host == home.root ? Value() : home.host, home.root})
      if (value && value.use_empty() && value.getDefiningOp<memref::AllocOp>())
        value.getDefiningOp()->erase();
  }
}

void stow::applySwaps(const SwapPlan &plan, const IRMapping &clones,
                      ArrayRef<Pool> pools, unsigned pool) {
  SwapWriter writer(clones, pools, pool);
  for (const BlockSwaps &swaps : plan.blocks)
    writer.write(swaps);
  writer.eraseDeadViews();
}
