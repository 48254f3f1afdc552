//===- PartitionRoles.cpp - What an op is to fusion -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/PartitionRoles.h"

#include "Dialect/Chain.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace stow;

static bool isPlainReshape(Operation *op) {
  // A cast that keeps the shape changes only the encoding.
  if (auto cast = dyn_cast_or_null<tensor::CastOp>(op))
    return !isPinned(op) && cast.getType().hasRank() &&
           cast.getSource().getType().hasRank() &&
           cast.getType().getShape() == cast.getSource().getType().getShape();
  return isa_and_nonnull<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op) &&
         !isPinned(op);
}

Value stow::lookThroughReshapes(Value value) {
  while (isPlainReshape(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

static FusionRole getLinalgRole(linalg::LinalgOp op) {
  // An allocation may carry the user's constraints, so it must stay in use.
  if (!op.hasPureTensorSemantics() ||
      llvm::any_of(op.getDpsInits(), [](Value init) {
        return init.getDefiningOp<bufferization::AllocTensorOp>();
      }))
    return FusionRole::Opaque;
  if (op.getNumReductionLoops() > 0)
    return FusionRole::Anchor;

  // Other maps, such as reversals, would keep a whole nest from being tiled.
  for (auto [operand, map] :
       llvm::zip_equal(op->getOpOperands(), op.getIndexingMapsArray()))
    if (op.isDpsInit(&operand)
            ? !map.isPermutation()
            : !llvm::all_of(map.getResults(), [](AffineExpr index) {
                return isa<AffineDimExpr>(index) || index == 0;
              }))
      return FusionRole::Opaque;
  for (OpOperand &init : op.getDpsInitsMutable())
    if (op.payloadUsesValueFromOperand(&init))
      return FusionRole::Update;
  return op->getNumResults() == 1 && llvm::hasSingleElement(*op.getBlock())
             ? FusionRole::Copy
             : FusionRole::Elementwise;
}

static FusionRole getShuffleRole(ShuffleOp op) {
  ShuffleMap map = getMap(op);
  if (!map.pads() && !map.crops() && !map.hasExtentOperands())
    return map.keepsOrder() ? FusionRole::Reshape : FusionRole::Copy;
  // A crop alone is a slice. The others fetch each element by its index.
  return map.keepsOrder() && !map.pads() ? FusionRole::Opaque
                                         : FusionRole::Elementwise;
}

FusionRole stow::getFusionRole(Operation *op) {
  if (op->getNumResults() == 0 || isPinned(op) ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return FusionRole::Opaque;
  if (isPlainReshape(op))
    return FusionRole::Reshape;
  if (auto shuffle = dyn_cast<ShuffleOp>(op))
    return getShuffleRole(shuffle);
  if (isa<TypecvtOp>(op))
    return FusionRole::Elementwise;
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
    return isMemoryEffectFree(op) ? getLinalgRole(linalgOp)
                                  : FusionRole::Opaque;
  if (OpTrait::hasElementwiseMappableTraits(op) && op->getNumRegions() == 0 &&
      llvm::none_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>) &&
      isMemoryEffectFree(op))
    return FusionRole::Elementwise;
  return FusionRole::Opaque;
}

bool stow::readsEachElementOnce(OpOperand &input) {
  auto op = cast<linalg::LinalgOp>(input.getOwner());
  llvm::SmallBitVector indexed(op.getNumLoops());
  for (auto [index, extent] :
       llvm::zip_equal(op.getMatchingIndexingMap(&input).getResults(),
                       op.getShape(&input))) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (loop ? indexed.test(loop.getPosition()) : extent != 1)
      return false;
    if (loop)
      indexed.set(loop.getPosition());
  }
  return indexed.all() ||
         llvm::all_of(llvm::enumerate(op.getStaticLoopRanges()),
                      [&](auto loop) {
                        return loop.value() == 1 || indexed.test(loop.index());
                      });
}

bool stow::canAbsorbProducer(OpOperand &use) {
  auto reader = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
  if (!isa<RankedTensorType>(use.get().getType()) ||
      (reader && reader.isDpsInit(&use)))
    return false;
  FusionRole role = getFusionRole(use.getOwner());
  return role != FusionRole::Opaque &&
         !(role == FusionRole::Elementwise && isa<ShuffleOp>(use.getOwner()));
}

namespace {
/// How the loops that finally evaluate an op, or read a use, do so.
struct Demand {
  /// The reduction or update that the loops belong to, if any.
  Operation *accumulator = nullptr;
  /// Whether they visit an element more than once.
  bool repeats = false;
};
} // namespace

DenseSet<OpOperand *> stow::findFusingUses(Block &block) {
  // A reshape fuses only on the way from an op that does.
  llvm::MapVector<Operation *, FusionRole> producers;
  for (Operation &op : block) {
    FusionRole role = getFusionRole(&op);
    if (role == FusionRole::Reshape
            ? producers.contains(op.getOperand(0).getDefiningOp())
            : role == FusionRole::Copy || role == FusionRole::Elementwise)
      producers.try_emplace(&op, role);
  }

  DenseMap<Operation *, Demand> demands;
  auto getDemand = [&](OpOperand &use) {
    Operation *reader = use.getOwner();
    Demand demand =
        producers.contains(reader) ? demands.lookup(reader) : Demand{reader};
    demand.repeats |=
        isa<linalg::LinalgOp>(reader) && !readsEachElementOnce(use);
    return demand;
  };

  DenseSet<OpOperand *> fusing;
  for (auto [op, role] : llvm::reverse(producers)) {
    SmallVector<std::pair<OpOperand *, Demand>> uses;
    bool isNeededWhole = false;
    for (OpOperand &use : op->getUses()) {
      if (use.getOwner()->getBlock() == &block && canAbsorbProducer(use))
        uses.emplace_back(&use, getDemand(use));
      else
        isNeededWhole = true;
    }
    if (uses.empty())
      continue;

    // An accumulator takes in only what nothing else needs.
    Operation *accumulator = uses.front().second.accumulator;
    bool repeats = false, isShared = isNeededWhole;
    for (Demand demand : llvm::make_second_range(uses)) {
      repeats |= demand.repeats;
      isShared |= demand.accumulator != accumulator;
    }
    bool computes = role == FusionRole::Elementwise;
    for (auto [use, demand] : uses) {
      bool staysApart =
          demand.repeats || (demand.accumulator && (isShared || repeats));
      if (!computes || !staysApart)
        fusing.insert(use);
      repeats |= !computes && staysApart;
    }
    demands[op] = {isShared || repeats ? nullptr : accumulator,
                   !computes && repeats};
  }
  return fusing;
}
