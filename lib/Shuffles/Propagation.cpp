//===- Propagation.cpp - Move shuffles through other ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Each shuffle suggests a layout for the tensors on either side of it. That
// layout spreads through every op that could work in it, and a minimum cut
// picks the ops to change: a tensor is paid for once in each of its two forms
// that someone needs.

#include "Shuffles/Propagation.h"

#include "Dialect/Chain.h"
#include "Planning/Cut/MinCut.h"
#include "Shuffles/Relayout.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace stow;

/// How many layouts a round tries on one op, which keeps the round linear.
static constexpr unsigned maxAttempts = 6;

static int64_t getCost(const ShuffleMap &map, Value tensor) {
  // The cap lets a cut add up the costs of any program.
  return std::min(getBytesMoved(map, getElementTypeOrSelf(tensor)), 0x1p40);
}

/// Whether two shuffles of one tensor differ by a view at most.
static bool giveSameOrder(const ShuffleMap &a, const ShuffleMap &b) {
  if (a == b)
    return true;
  std::optional<ShuffleMap> between = a.invert();
  return between && (between = compose(*between, b)) && between->isView();
}

/// `op`, if it is a shuffle that moves data and that can be composed.
static ShuffleOp asMovingShuffle(Operation *op, Block *block) {
  auto shuffle = dyn_cast_if_present<ShuffleOp>(op);
  if (!shuffle || op->getBlock() != block || !isChainLink(op) ||
      getMap(shuffle).isView())
    return nullptr;
  return shuffle;
}

namespace {
/// What the areas of one round know of each other.
struct Round {
  IsSharedResource isShared;
  DenseMap<Operation *, unsigned> attempts;
  /// The layouts tried for each tensor next to a shuffle.
  DenseMap<Value, SmallVector<ShuffleMap, 0>> tried;
  /// Shuffles that are about to cancel, so that their cost is not known.
  DenseSet<Operation *> unsettled;
};

/// The connected ops of one block that could work in one layout.
class Area {
public:
  Area(Round &round, Block *block) : round(round), block(block) {}

  /// Returns false if the area has to wait for the next round.
  bool grow(Value seed, const ShuffleMap &map);
  /// Changes the ops for which that pays, and returns whether there were any.
  bool improve();

private:
  bool isFreeToShuffle(Value value) const;
  bool agreesWith(const RelaidOp &relaid) const;
  void addTensor(Value value, const ShuffleMap &map);
  void addCosts(MinCut &cut, Value value, const ShuffleMap &map) const;

  Round &round;
  Block *block;
  std::vector<RelaidOp> ops;
  DenseMap<Operation *, unsigned> opNumbers;
  /// The tensors whose data would move, with their shuffles into the layout.
  llvm::MapVector<Value, ShuffleMap, DenseMap<Value, unsigned>,
                  std::vector<std::pair<Value, ShuffleMap>>>
      tensors;
  /// The shuffles next to those tensors, and the tensors at their far ends.
  /// These stay out, or a shuffle's cost would depend on two choices.
  SmallVector<Operation *> border;
  DenseSet<Value> outside;
  bool meetsUnsettled = false;
};
} // namespace

bool Area::isFreeToShuffle(Value value) const {
  if (value.getDefiningOp<tensor::EmptyOp>())
    return true;
  Attribute constant;
  if (!matchPattern(value, m_Constant(&constant)) ||
      isPinned(value.getDefiningOp()))
    return false;
  return isa<SplatElementsAttr>(constant) ||
         (value.hasOneUse() && isReplaceable(value, constant, round.isShared));
}

bool Area::agreesWith(const RelaidOp &relaid) const {
  for (const RelaidOp::Port &port : relaid.ports) {
    Value value = relaid.getValue(port);
    if (auto known = tensors.find(value); known != tensors.end()) {
      if (!giveSameOrder(known->second, port.map))
        return false;
      continue;
    }
    if (port.map.isView())
      continue;
    auto shuffle = value.getDefiningOp<ShuffleOp>();
    if (outside.contains(value) ||
        (shuffle && shuffle != relaid.op &&
         llvm::is_contained(relaid.op->getOperands(), shuffle.getSource())))
      return false;
  }
  return true;
}

void Area::addTensor(Value value, const ShuffleMap &map) {
  if (map.isView() || isFreeToShuffle(value) ||
      !tensors.try_emplace(value, map).second)
    return;
  size_t known = border.size();
  auto visit = [&](Operation *op) {
    meetsUnsettled |= round.unsettled.contains(op);
    if (ShuffleOp shuffle = asMovingShuffle(op, block)) {
      border.push_back(op);
      outside.insert(value == shuffle.getSource() ? shuffle.getResult()
                                                  : shuffle.getSource());
    }
  };
  visit(value.getDefiningOp());
  llvm::for_each(value.getUsers(), visit);
  if (border.size() > known)
    round.tried[value].push_back(map);
}

bool Area::grow(Value seed, const ShuffleMap &seedMap) {
  addTensor(seed, seedMap);
  for (size_t next = 0; next < tensors.size() && !meetsUnsettled; ++next) {
    auto [value, map] = *(tensors.begin() + next);
    SmallVector<Operation *> neighbours(value.getUsers());
    neighbours.push_back(value.getDefiningOp());
    for (Operation *op : neighbours) {
      if (!op || op->getBlock() != block || opNumbers.contains(op) ||
          round.attempts.lookup(op) == maxAttempts)
        continue;
      std::optional<RelaidOp> relaid = RelaidOp::get(op, value, map);
      if (!relaid || !agreesWith(*relaid))
        continue;
      ++round.attempts[op];
      opNumbers[op] = ops.size();
      ops.push_back(std::move(*relaid));
      for (const RelaidOp::Port &port : ops.back().ports)
        addTensor(ops.back().getValue(port), port.map);
    }
  }
  return !meetsUnsettled;
}

void Area::addCosts(MinCut &cut, Value value, const ShuffleMap &map) const {
  SmallVector<unsigned> members;
  auto producer = opNumbers.find(value.getDefiningOp());
  bool isMadeInside = producer != opNumbers.end();
  if (isMadeInside)
    members.push_back(producer->second);

  // What it costs to have the tensor as it is, and in the new layout.
  int64_t oldCost = getCost(map, value), newCost = oldCost;
  bool needsOld = !isMadeInside;
  if (ShuffleOp shuffle = asMovingShuffle(value.getDefiningOp(), block)) {
    if (std::optional<ShuffleMap> both = compose(getMap(shuffle), map)) {
      oldCost = getCost(getMap(shuffle), value);
      newCost = both->isView() ? 0 : std::max(newCost, getCost(*both, value));
      needsOld = false;
    }
  }

  ShuffleMap back = *map.invert();
  for (Operation *user : value.getUsers()) {
    if (auto member = opNumbers.find(user); member != opNumbers.end()) {
      members.push_back(member->second);
      continue;
    }
    // A `tensor.dim` can read either layout, so it does not need the old one.
    if (isa<tensor::DimOp>(user) &&
        cast<tensor::DimOp>(user).getConstantIndex())
      continue;
    ShuffleOp shuffle = asMovingShuffle(user, block);
    std::optional<ShuffleMap> fromNew =
        shuffle ? compose(back, getMap(shuffle)) : std::nullopt;
    if (fromNew && isMadeInside) {
      if (fromNew->isView())
        cut.payIfAnyLeft(producer->second, getCost(getMap(shuffle), value));
      continue;
    }
    needsOld = true;
    if (shuffle && getMap(shuffle).normalize() == map.normalize())
      newCost = 0;
  }
  cut.payIfAnyChosen(members, newCost);
  if (!needsOld)
    cut.payIfAnyLeft(members, oldCost);
}

bool Area::improve() {
  if (ops.empty())
    return false;
  MinCut cut(ops.size());
  for (const auto &[value, map] : tensors)
    addCosts(cut, value, map);
  std::vector<unsigned> chosen = cut.solve();
  if (chosen.empty())
    return false;

  IRRewriter rewriter(ops.front().op->getContext());
  round.unsettled.insert_range(border);
  for (unsigned number : chosen)
    for (ShuffleOp shuffle : ops[number].apply(rewriter))
      round.unsettled.insert(shuffle);
  return true;
}

static bool trySeed(Round &round, Block *block, Value value,
                    const ShuffleMap &shuffle) {
  std::optional<Relayout> layout = Relayout::get(shuffle);
  if (!layout)
    return false;
  ArrayRef<int64_t> shape = shuffle.sourceShape;
  std::optional<ShuffleMap> map =
      layout->getMap(shape, llvm::to_vector(llvm::seq<unsigned>(shape.size())));
  ArrayRef<ShuffleMap> tried = round.tried[value];
  if (!map || tried.size() >= maxAttempts ||
      llvm::any_of(tried, [&](const ShuffleMap &other) {
        return giveSameOrder(other, *map);
      }))
    return false;
  Area area(round, block);
  return area.grow(value, *map) && area.improve();
}

bool stow::propagateShuffles(Operation *root, IsSharedResource isShared) {
  SmallVector<ShuffleOp> seeds;
  root->walk([&](ShuffleOp op) {
    if (asMovingShuffle(op, op->getBlock()))
      seeds.push_back(op);
  });

  Round round;
  round.isShared = isShared;
  bool changed = false;
  for (ShuffleOp op : seeds) {
    ShuffleMap map = getMap(op);
    std::optional<ShuffleMap> back = map.invert();
    if (back && !round.unsettled.contains(op))
      changed |= trySeed(round, op->getBlock(), op, *back);
    if (!round.unsettled.contains(op))
      changed |= trySeed(round, op->getBlock(), op.getSource(), map);
  }
  return changed;
}
