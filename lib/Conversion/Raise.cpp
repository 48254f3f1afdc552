//===- Raise.cpp - Recognise upstream shuffles and casts ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/SharedState.h"
#include "Conversion/Packs.h"
#include "Dialect/Chain.h"
#include "Shuffles/Relayout.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "stow/Transforms/ShufflePasses.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stow {
#define GEN_PASS_DEF_RAISESHUFFLES
#include "stow/Transforms/ShufflePasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;
using Match = std::optional<ShuffleRecipe>;

//===----------------------------------------------------------------------===//
// Casts
//===----------------------------------------------------------------------===//

/// The cast that `op` applies to a scalar, or to each element of a tensor.
static std::optional<Cast> matchCast(Operation *op) {
  if (!isa<arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp, arith::ExtUIOp,
           arith::TruncIOp, arith::SIToFPOp, arith::UIToFPOp, arith::FPToSIOp,
           arith::FPToUIOp, quant::QuantizeCastOp, quant::DequantizeCastOp>(op))
    return std::nullopt;
  auto getElement = [](Value value) {
    auto tensor = dyn_cast<TensorType>(value.getType());
    return tensor ? tensor.getElementType() : value.getType();
  };
  Cast conversion{
      {getElement(op->getOperand(0)), isa<arith::ExtUIOp, arith::UIToFPOp>(op)},
      {getElement(op->getResult(0)), isa<arith::ExtUIOp, arith::FPToUIOp>(op)}};
  // Upstream's lowerings disagree on how to round to a bare exponent.
  if (!isCastable(conversion.source.type) ||
      !isCastable(conversion.result.type) ||
      isa<Float8E8M0FNUType>(conversion.result.type))
    return std::nullopt;

  if (auto truncation = dyn_cast<arith::TruncFOp>(op))
    conversion.rounding = getRounding(truncation);
  // quant.qcast leaves its rounding open, and upstream's lowering truncates.
  if (isa<arith::FPToSIOp, arith::FPToUIOp, quant::QuantizeCastOp>(op))
    conversion.rounding = Rounding::TowardZero;
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    conversion.overflow = Overflow::Poison;
  return conversion;
}

static Match matchTensorCast(Operation *op) {
  std::optional<Cast> conversion = matchCast(op);
  if (!conversion)
    return std::nullopt;
  // Upstream defines quantizing as the inverse of dequantizing.
  if (auto previous = op->getOperand(0).getDefiningOp<TypecvtOp>())
    if (conversion->result.isQuantized() && isChainLink(previous) &&
        getCast(previous) == Cast{conversion->result, conversion->source})
      return ShuffleRecipe{previous.getSource()};
  return ShuffleRecipe{op->getOperand(0), std::nullopt, {*conversion}};
}

//===----------------------------------------------------------------------===//
// Linalg ops
//===----------------------------------------------------------------------===//

/// StableHLO's lowering wraps scalars in tensors, only to take them out again.
static Value unwrapScalar(Value value) {
  while (auto extract = value.getDefiningOp<tensor::ExtractOp>()) {
    auto wrapper = extract.getTensor().getDefiningOp<tensor::FromElementsOp>();
    if (!wrapper || wrapper.getElements().size() != 1)
      break;
    value = wrapper.getElements().front();
  }
  return value;
}

/// The map of an op whose loops each index one axis of both tensors, or have
/// extent one.
static std::optional<ShuffleMap> matchIndexing(linalg::LinalgOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  ShuffleMap map;
  map.sourceShape.assign(getTensorShape(op->getOperand(0)));
  SmallVector<std::optional<unsigned>> pieceOf(op.getNumLoops());
  for (auto [index, size] :
       llvm::zip_equal(maps[0].getResults(), map.sourceShape)) {
    ShuffleMap::Group &group = map.split.emplace_back();
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (loop ? pieceOf[loop.getPosition()].has_value()
             : index != 0 || size != 1)
      return std::nullopt;
    if (loop)
      group.push_back(
          pieceOf[loop.getPosition()].emplace(map.addPiece({size})));
  }
  if (!maps[1].isPermutation())
    return std::nullopt;
  for (auto [axis, size] : llvm::enumerate(getTensorShape(op->getResult(0)))) {
    ShuffleMap::Group &group = map.merge.emplace_back();
    if (std::optional<unsigned> piece = pieceOf[maps[1].getDimPosition(axis)])
      group.push_back(*piece);
    else if (size != 1)
      return std::nullopt;
  }
  map.inferResultShape();
  return map;
}

static Match matchStructured(linalg::LinalgOp op) {
  if (op.getNumDpsInputs() != 1 || op.getNumDpsInits() != 1 ||
      op.getNumReductionLoops() != 0 ||
      !isa<RankedTensorType>(op->getOperand(0).getType()) ||
      !isMemoryEffectFree(op))
    return std::nullopt;
  ShuffleRecipe recipe{op->getOperand(0)};
  Value value = unwrapScalar(op.getBlock()->getTerminator()->getOperand(0));
  while (value != op.getBlock()->getArgument(0)) {
    Operation *step = value.getDefiningOp();
    std::optional<Cast> conversion = step ? matchCast(step) : std::nullopt;
    if (!conversion || step->getParentOp() != op || isPinned(step))
      return std::nullopt;
    recipe.casts.push_back(*conversion);
    value = unwrapScalar(step->getOperand(0));
  }
  std::reverse(recipe.casts.begin(), recipe.casts.end());

  // A plain linalg.copy is there because someone wants the copy.
  if (!(recipe.map = matchIndexing(op)) ||
      (isa<linalg::CopyOp>(op) && recipe.casts.empty()))
    return std::nullopt;
  if (!recipe.casts.empty() && recipe.map->isIdentity())
    recipe.map.reset();
  return recipe;
}

//===----------------------------------------------------------------------===//
// Reshapes, and the pads and slices that round them to whole blocks
//===----------------------------------------------------------------------===//

/// The map from the axes of `fine` to their products.
static ShuffleMap getCollapse(Value fine,
                              ArrayRef<ReassociationIndices> groups) {
  ShuffleMap map = ShuffleMap::getIdentity(getTensorShape(fine));
  if (groups.empty())
    return ShuffleMap::getReshape(map.sourceShape, {});
  map.merge.clear();
  for (const ReassociationIndices &group : groups)
    map.merge.emplace_back(group.begin(), group.end());
  map.inferResultShape();
  return map;
}

static Match matchCollapse(tensor::CollapseShapeOp op) {
  return ShuffleRecipe{op.getSrc(),
                       getCollapse(op.getSrc(), op.getReassociationIndices())};
}

static Match matchExpand(tensor::ExpandShapeOp op) {
  std::optional<ShuffleMap> map =
      getCollapse(op.getResult(), op.getReassociationIndices()).invert();
  if (!map || ArrayRef(map->sourceShape) != getTensorShape(op.getSrc()))
    return std::nullopt;
  return ShuffleRecipe{op.getSrc(), map};
}

static Match matchReshape(tensor::ReshapeOp op) {
  auto source = cast<ShapedType>(op.getSource().getType());
  if (!source.hasStaticShape() || !op.getType().hasStaticShape())
    return std::nullopt;
  return ShuffleRecipe{
      op.getSource(),
      ShuffleMap::getReshape(source.getShape(), op.getType().getShape())};
}

/// Whether `whole` exceeds `part` only along axes that `reshape` spells in
/// blocks, and by less than one block.
template <typename Reshape>
static bool roundsToBlocks(ArrayRef<int64_t> part, ArrayRef<int64_t> whole,
                           Reshape reshape, Value blocked) {
  if (!ShapedType::isStaticShape(part) || !ShapedType::isStaticShape(whole) ||
      part == whole)
    return false;
  for (auto [size, full, group] :
       llvm::zip_equal(part, whole, reshape.getReassociationIndices()))
    if (size != full &&
        (size > full ||
         (full - size) * getTensorShape(blocked)[group.front()] >= full))
      return false;
  return true;
}

static Match matchPad(tensor::PadOp op) {
  auto expand = op->hasOneUse()
                    ? dyn_cast<tensor::ExpandShapeOp>(*op->user_begin())
                    : nullptr;
  ShuffleMap map = ShuffleMap::getIdentity(getTensorShape(op));
  map.sourceShape.assign(getTensorShape(op.getSource()));
  map.padValue = getConstantNumber(op.getConstantPaddingValue());
  if (!expand || !map.padValue || !op.hasZeroLowPad() || op.getNofold() ||
      !roundsToBlocks(map.sourceShape, map.resultShape, expand, expand))
    return std::nullopt;
  return ShuffleRecipe{op.getSource(), map};
}

static Match matchCrop(tensor::ExtractSliceOp op) {
  auto collapse = op.getSource().getDefiningOp<tensor::CollapseShapeOp>();
  ShuffleMap map = ShuffleMap::getIdentity(getTensorShape(op.getSource()));
  map.resultShape.assign(getTensorShape(op));
  if (!collapse || !collapse->hasOneUse() || !op.hasZeroOffset() ||
      !op.hasUnitStride() || map.resultShape.size() != map.sourceShape.size() ||
      !roundsToBlocks(map.resultShape, map.sourceShape, collapse,
                      collapse.getSrc()))
    return std::nullopt;
  return ShuffleRecipe{op.getSource(), map};
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

static bool isCandidate(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumOperands() == 0 ||
      !isa<RankedTensorType>(op->getResult(0).getType()) || !isRewritable(op))
    return false;
  auto isPlain = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor)
      return !isa<BaseMemRefType, TensorType>(type);
    return !tensor.getEncoding() && !llvm::is_contained(tensor.getShape(), 0);
  };
  return llvm::all_of(op->getOperandTypes(), isPlain) &&
         llvm::all_of(op->getResultTypes(), isPlain) &&
         !op->getParentOfType<linalg::LinalgOp>();
}

/// Whether the type of a cast or shuffle says all that the op's type says.
static bool isFaithful(const ShuffleRecipe &recipe, Operation *op) {
  // Upstream's ops move such elements without moving their quantized axis.
  if (recipe.map && isa<quant::UniformQuantizedPerAxisType,
                        quant::UniformQuantizedSubChannelType>(
                        getElementTypeOrSelf(recipe.source)))
    return false;
  return succeeded(verifyCompatibleShape(recipe.map
                                             ? ArrayRef(recipe.map->resultShape)
                                             : getTensorShape(recipe.source),
                                         getTensorShape(op->getResult(0))));
}

/// Erases `op`, and the destinations and constants that only it needed.
static void eraseWithOperands(Operation *op) {
  SetVector<Operation *> dead;
  dead.insert(op);
  while (!dead.empty()) {
    Operation *next = dead.pop_back_val();
    if (!next->use_empty())
      continue;
    for (Value operand : next->getOperands())
      if (Operation *producer = operand.getDefiningOp())
        if (isa<tensor::EmptyOp, linalg::FillOp, arith::ConstantOp, TypecvtOp>(
                producer) &&
            !isPinned(producer))
          dead.insert(producer);
    next->erase();
  }
}

/// Raises the ops that `match` recognises, producers first.
static void raiseAll(Operation *root,
                     function_ref<Match(OpBuilder &, Operation *)> match) {
  SmallVector<Operation *> raised;
  root->walk([&](Operation *op) {
    if (op == root || !isCandidate(op))
      return;
    OpBuilder builder(op);
    if (Match recipe = match(builder, op); recipe && isFaithful(*recipe, op)) {
      op->getResult(0).replaceAllUsesWith(recipe->buildFor(builder, op));
      raised.push_back(op);
    }
  });
  llvm::for_each(raised, eraseWithOperands);
}

namespace {
struct RaiseShufflesPass : stow::impl::RaiseShufflesBase<RaiseShufflesPass> {
  void runOnOperation() override {
    KeepStateReaders kept(getOperation());
    // Pads and slices are known by the reshape beside them, so they go first.
    raiseAll(getOperation(), [](OpBuilder &, Operation *op) {
      return llvm::TypeSwitch<Operation *, Match>(op)
          .Case(matchPad)
          .Case(matchCrop)
          .Default(std::nullopt);
    });
    raiseAll(getOperation(), [](OpBuilder &builder, Operation *op) {
      return llvm::TypeSwitch<Operation *, Match>(op)
          .Case([&](linalg::PackOp op) { return matchPack(builder, op); })
          .Case([&](linalg::UnPackOp op) { return matchUnpack(builder, op); })
          .Case(matchStructured)
          .Case(matchCollapse)
          .Case(matchExpand)
          .Case(matchReshape)
          .Default(matchTensorCast);
    });
  }
};
} // namespace
