//===- Raise.cpp - Recognise upstream shuffles and casts ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/CastRules.h"
#include "Dialect/Chain.h"
#include "Transforms/Shuffle/Relayout.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Transforms/ShufflePasses.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stow {
#define GEN_PASS_DEF_RAISESHUFFLES
#include "stow/Transforms/ShufflePasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
/// What an op computes: an optional shuffle of `source`, then casts.
struct Recipe {
  Value source;
  std::optional<ShuffleMap> map;
  SmallVector<Cast> casts;
};
using Match = std::optional<Recipe>;
} // namespace

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<RankedTensorType>(tensor.getType()).getShape();
}

/// The map that leaves each axis whole and in its place.
static ShuffleMap getIdentity(ArrayRef<int64_t> shape) {
  return ShuffleMap::getPermutation(
      shape, llvm::to_vector(llvm::seq<int64_t>(shape.size())));
}

static TypedAttr getConstantNumber(Value value) {
  TypedAttr number;
  return value && matchPattern(value, m_Constant(&number)) &&
                 isa<IntegerAttr, FloatAttr>(number)
             ? number
             : nullptr;
}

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
      return Recipe{previous.getSource()};
  return Recipe{op->getOperand(0), std::nullopt, {*conversion}};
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
  map.sourceShape.assign(getShape(op->getOperand(0)));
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
  for (auto [axis, size] : llvm::enumerate(getShape(op->getResult(0)))) {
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
  Recipe recipe{op->getOperand(0)};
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

/// Pads with a value that is known only at run time, up to whole tiles.
static Value padToTiles(OpBuilder &builder, linalg::PackOp op) {
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> low(op.getSourceRank(), builder.getIndexAttr(0));
  SmallVector<OpFoldResult> high = low;
  AffineExpr size, tile;
  bindSymbols(op.getContext(), size, tile);
  for (auto [axis, extent] :
       llvm::zip_equal(op.getInnerDimsPos(), op.getMixedTiles()))
    high[axis] = affine::makeComposedFoldedAffineApply(
        builder, loc, size.ceilDiv(tile) * tile - size,
        {tensor::getMixedSize(builder, loc, op.getSource(), axis), extent});
  return tensor::PadOp::create(builder, loc, Type(), op.getSource(), low, high,
                               op.getPaddingValue());
}

static Match matchPack(OpBuilder &builder, linalg::PackOp op) {
  if (llvm::is_contained(op.getStaticInnerTiles(), 0))
    return std::nullopt;
  ShuffleMap map;
  map.padValue = getConstantNumber(op.getPaddingValue());
  Value source = op.getPaddingValue() && !map.padValue ? padToTiles(builder, op)
                                                       : op.getSource();
  map.sourceShape.assign(getShape(source));
  for (int64_t size : map.sourceShape)
    map.split.push_back({map.addPiece({size})});
  for (unsigned axis : llvm::seq<unsigned>(map.split.size()))
    map.merge.push_back(
        map.split[op.getOuterDimsPerm().empty() ? axis
                                                : op.getOuterDimsPerm()[axis]]);

  for (auto [axis, tile] :
       llvm::zip_equal(op.getInnerDimsPos(), op.getMixedTiles())) {
    std::optional<int64_t> size = getConstantIntValue(tile);
    if (size && *size <= 0)
      return std::nullopt;
    Extent &outer = map.pieces[axis];
    if (size && outer.isStatic() && outer.size % *size != 0 && !map.padValue)
      return std::nullopt;
    outer = size && outer.isStatic()
                ? Extent{llvm::divideCeilSigned(outer.size, *size)}
                : Extent{};
    unsigned piece = map.addPiece(
        size ? Extent{*size} : Extent{ShapedType::kDynamic, cast<Value>(tile)});
    map.split[axis].push_back(piece);
    map.merge.push_back({piece});
  }
  map.inferResultShape();
  return Recipe{source, map};
}

static Match matchUnpack(OpBuilder &builder, linalg::UnPackOp op) {
  ShuffleMap map = getIdentity(getShape(op.getSource()));
  unsigned rank = op.getDestRank();
  map.merge.resize(rank);
  for (auto [position, axis] : llvm::enumerate(op.getOuterDimsPerm()))
    map.merge[axis] = map.split[position];
  for (auto [position, axis] : llvm::enumerate(op.getInnerDimsPos()))
    map.merge[axis].push_back(rank + position);
  map.inferResultShape();

  auto empty = op.getDest().getDefiningOp<tensor::EmptyOp>();
  for (int64_t axis : op.getInnerDimsPos()) {
    map.resultShape[axis] = getShape(op.getDest())[axis];
    if (ShapedType::isDynamic(map.resultShape[axis]))
      map.cropValues[axis] = empty ? empty.getDynamicSize(axis)
                                   : tensor::DimOp::create(builder, op.getLoc(),
                                                           op.getDest(), axis);
  }
  return Recipe{op.getSource(), map};
}

//===----------------------------------------------------------------------===//
// Reshapes, and the pads and slices that round them to whole blocks
//===----------------------------------------------------------------------===//

/// The map from the axes of `fine` to their products.
static ShuffleMap getCollapse(Value fine,
                              ArrayRef<ReassociationIndices> groups) {
  ShuffleMap map = getIdentity(getShape(fine));
  if (groups.empty())
    return ShuffleMap::getReshape(map.sourceShape, {});
  map.merge.clear();
  for (const ReassociationIndices &group : groups)
    map.merge.emplace_back(group.begin(), group.end());
  map.inferResultShape();
  return map;
}

static Match matchCollapse(tensor::CollapseShapeOp op) {
  return Recipe{op.getSrc(),
                getCollapse(op.getSrc(), op.getReassociationIndices())};
}

static Match matchExpand(tensor::ExpandShapeOp op) {
  std::optional<ShuffleMap> map =
      getCollapse(op.getResult(), op.getReassociationIndices()).invert();
  if (!map || ArrayRef(map->sourceShape) != getShape(op.getSrc()))
    return std::nullopt;
  return Recipe{op.getSrc(), map};
}

static Match matchReshape(tensor::ReshapeOp op) {
  auto source = cast<ShapedType>(op.getSource().getType());
  if (!source.hasStaticShape() || !op.getType().hasStaticShape())
    return std::nullopt;
  return Recipe{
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
         (full - size) * getShape(blocked)[group.front()] >= full))
      return false;
  return true;
}

static Match matchPad(tensor::PadOp op) {
  auto expand = op->hasOneUse()
                    ? dyn_cast<tensor::ExpandShapeOp>(*op->user_begin())
                    : nullptr;
  ShuffleMap map = getIdentity(getShape(op));
  map.sourceShape.assign(getShape(op.getSource()));
  map.padValue = getConstantNumber(op.getConstantPaddingValue());
  if (!expand || !map.padValue || !op.hasZeroLowPad() || op.getNofold() ||
      !roundsToBlocks(map.sourceShape, map.resultShape, expand, expand))
    return std::nullopt;
  return Recipe{op.getSource(), map};
}

static Match matchCrop(tensor::ExtractSliceOp op) {
  auto collapse = op.getSource().getDefiningOp<tensor::CollapseShapeOp>();
  ShuffleMap map = getIdentity(getShape(op.getSource()));
  map.resultShape.assign(getShape(op));
  if (!collapse || !collapse->hasOneUse() || !op.hasZeroOffset() ||
      !op.hasUnitStride() || map.resultShape.size() != map.sourceShape.size() ||
      !roundsToBlocks(map.resultShape, map.sourceShape, collapse,
                      collapse.getSrc()))
    return std::nullopt;
  return Recipe{op.getSource(), map};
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
static bool isFaithful(const Recipe &recipe, Operation *op) {
  // Upstream's ops move such elements without moving their quantized axis.
  if (recipe.map && isa<quant::UniformQuantizedPerAxisType,
                        quant::UniformQuantizedSubChannelType>(
                        getElementTypeOrSelf(recipe.source)))
    return false;
  return succeeded(verifyCompatibleShape(
      recipe.map ? ArrayRef(recipe.map->resultShape) : getShape(recipe.source),
      getShape(op->getResult(0))));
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

static void replace(OpBuilder &builder, Operation *op, const Recipe &recipe) {
  Location loc = op->getLoc();
  Value value = recipe.source;
  SmallVector<Operation *> built;
  if (recipe.map)
    value = createShuffle(builder, loc, value, *recipe.map);
  if (recipe.map && recipe.casts.empty())
    built.push_back(value.getDefiningOp());
  for (const Cast &conversion : recipe.casts) {
    value = createTypecvt(builder, loc, value, conversion);
    built.push_back(value.getDefiningOp());
  }
  for (NamedAttribute attr : op->getDiscardableAttrs())
    if (attr.getName() != linalg::LinalgDialect::kMemoizedIndexingMapsAttrName)
      for (Operation *heir : built)
        heir->setDiscardableAttr(attr.getName(), attr.getValue());

  Type type = op->getResult(0).getType();
  if (value.getType() != type)
    value = tensor::CastOp::create(builder, loc, type, value);
  op->getResult(0).replaceAllUsesWith(value);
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
      replace(builder, op, *recipe);
      raised.push_back(op);
    }
  });
  llvm::for_each(raised, eraseWithOperands);
}

namespace {
struct RaiseShufflesPass : stow::impl::RaiseShufflesBase<RaiseShufflesPass> {
  void runOnOperation() override {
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
