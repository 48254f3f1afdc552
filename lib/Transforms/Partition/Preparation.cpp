//===- Preparation.cpp - Remove what would keep ops apart -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/PartitionRoles.h"
#include "Dialect/Chain.h"
#include "Transforms/Partition/Steps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace stow;

namespace {
/// A dimension of a tensor.
using TensorDim = std::pair<Value, int64_t>;
} // namespace

static int64_t multiplyStaticExtents(ArrayRef<int64_t> shape) {
  uint64_t product = 1;
  for (int64_t extent : shape)
    product *= ShapedType::isDynamic(extent) ? 1 : extent;
  return product;
}

/// A dimension of an operand that is known to equal a dynamic one of a result.
static std::optional<TensorDim> findEqualOperandExtent(TensorDim extent) {
  auto result = dyn_cast<OpResult>(extent.first);
  if (!result)
    return std::nullopt;
  Operation *op = result.getOwner();
  if (auto writer = dyn_cast<DestinationStyleOpInterface>(op))
    return TensorDim{writer.getTiedOpOperand(result)->get(), extent.second};

  FusionRole role = getFusionRole(op);
  if (role == FusionRole::Opaque)
    return std::nullopt;
  Value operand = *llvm::find_if(op->getOperands(), [](Value value) {
    return isa<RankedTensorType>(value.getType());
  });
  if (role == FusionRole::Elementwise)
    return isa<ShuffleOp>(op) ? std::optional<TensorDim>()
                              : TensorDim{operand, extent.second};

  // Elements are only moved, so a lone dynamic extent is what the rest leave.
  auto from = cast<ShapedType>(operand.getType());
  auto to = cast<ShapedType>(result.getType());
  int64_t rest = multiplyStaticExtents(to.getShape());
  if (from.getNumDynamicDims() != 1 || to.getNumDynamicDims() != 1 ||
      rest == 0 || multiplyStaticExtents(from.getShape()) != rest)
    return std::nullopt;
  return TensorDim{operand, llvm::find(from.getShape(), ShapedType::kDynamic) -
                                from.getShape().begin()};
}

void stow::forwardDims(Block &block) {
  DenseMap<TensorDim, TensorDim> origins;
  auto isDynamic = [](TensorDim extent) {
    return cast<ShapedType>(extent.first.getType()).isDynamicDim(extent.second);
  };
  for (auto dim : llvm::make_early_inc_range(block.getOps<tensor::DimOp>())) {
    std::optional<int64_t> index = dim.getConstantIndex();
    auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
    if (!index || !type || *index < 0 || *index >= type.getRank() ||
        isPinned(dim))
      continue;

    TensorDim extent = {dim.getSource(), *index};
    SmallVector<TensorDim> path;
    while (isDynamic(extent)) {
      auto known = origins.find(extent);
      std::optional<TensorDim> next = known == origins.end()
                                          ? findEqualOperandExtent(extent)
                                          : known->second;
      if (!next)
        break;
      path.push_back(std::exchange(extent, *next));
    }
    for (TensorDim step : path)
      origins[step] = extent;

    OpBuilder builder(dim);
    auto [source, position] = extent;
    Value size;
    if (!isDynamic(extent))
      size = arith::ConstantIndexOp::create(
          builder, dim.getLoc(),
          cast<ShapedType>(source.getType()).getDimSize(position));
    else if (auto empty = source.getDefiningOp<tensor::EmptyOp>())
      size = empty.getDynamicSize(position);
    else if (!path.empty())
      size = tensor::DimOp::create(builder, dim.getLoc(), source, position);
    if (size) {
      dim.replaceAllUsesWith(size);
      dim.erase();
    }
  }
}

/// Whether the result has more elements than its source.
static bool isBroadcast(Operation *op) {
  auto copy = dyn_cast<linalg::LinalgOp>(op);
  return copy && llvm::none_of(copy.getDpsInputOperands(), [](OpOperand *use) {
           return readsEachElementOnce(*use);
         });
}

void stow::copyPerReader(Block &block, const SharedState &shared,
                         function_ref<bool(Operation *)> isChosen,
                         function_ref<void(Operation *)> notifyCopy) {
  // Longer chains stay shared, which bounds the growth of the program.
  constexpr unsigned maxChainLength = 6;
  llvm::MapVector<Operation *, unsigned> chainLengths;
  for (Operation &op : block) {
    FusionRole role = getFusionRole(&op);
    if ((role != FusionRole::Copy && role != FusionRole::Reshape) ||
        !isChosen(&op) || shared.readsChangingState(&op))
      continue;
    unsigned before = chainLengths.lookup(op.getOperand(0).getDefiningOp());
    if (role == FusionRole::Copy || before > 0)
      chainLengths[&op] = before + 1;
  }

  // Reshapes whose source must exist whole after all.
  DenseSet<Operation *> needWholeSource;
  auto isLocal = [&](OpOperand &use) {
    return use.getOwner()->getBlock() == &block && isChosen(use.getOwner());
  };
  auto absorbs = [&](OpOperand &use) {
    return isLocal(use) && canAbsorbProducer(use) &&
           !needWholeSource.contains(use.getOwner());
  };
  for (auto [op, length] : llvm::reverse(chainLengths)) {
    bool isReshape = getFusionRole(op) == FusionRole::Reshape;
    bool broadcasts = isBroadcast(op);
    if (!llvm::all_of(op->getUses(), absorbs)) {
      if (isReshape)
        needWholeSource.insert(op);
      else if (!broadcasts)
        continue;
    }
    if (length > maxChainLength)
      continue;

    // A reader that overwrites a shared broadcast would have to copy it anyway.
    llvm::SmallMapVector<Operation *, SmallVector<OpOperand *, 1>, 4> readers;
    bool keepsUses = false;
    for (OpOperand &use : op->getUses()) {
      auto writer = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
      if (absorbs(use) ||
          (broadcasts && isLocal(use) && writer && writer.isDpsInit(&use)))
        readers[use.getOwner()].push_back(&use);
      else
        keepsUses = true;
    }
    if (!keepsUses && readers.size() < 2)
      continue;
    for (auto &[reader, uses] : readers) {
      Operation *copy = OpBuilder(reader).clone(*op);
      for (OpOperand &operand : copy->getOpOperands())
        if (auto empty = operand.get().getDefiningOp<tensor::EmptyOp>())
          operand.set(OpBuilder(copy).clone(*empty)->getResult(0));
      notifyCopy(copy);
      for (OpOperand *use : uses)
        use->set(copy->getResult(0));
    }
    if (keepsUses)
      continue;
    Operation *destination = op->getOperands().back().getDefiningOp();
    op->erase();
    if (isa_and_nonnull<tensor::EmptyOp>(destination) &&
        destination->use_empty())
      destination->erase();
  }
}
