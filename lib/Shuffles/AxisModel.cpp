//===- AxisModel.cpp - How an op's tensors line up ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Shuffles/AxisModel.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace stow;

using Piece = Relayout::Piece;

static SmallVector<unsigned> getAllAxes(unsigned rank) {
  return llvm::to_vector(llvm::seq(rank));
}

/// The model of an op whose tensors all have the same axes.
static AxisModel getAlignedModel(Operation *op, unsigned rank) {
  AxisModel model;
  model.granules.assign(rank, 0);
  for (auto [number, value] : llvm::enumerate(
           llvm::concat<Value>(op->getOperands(), op->getResults())))
    if (isa<TensorType>(value.getType()))
      model.ports.push_back(
          {static_cast<unsigned>(number), {}, getAllAxes(rank)});
  return model;
}

/// The largest block that all of `amounts` are known to be whole blocks of.
static int64_t getGranule(ArrayRef<int64_t> amounts) {
  int64_t granule = 0;
  for (int64_t amount : amounts)
    granule = std::gcd(granule, ShapedType::isStatic(amount) ? amount : 1);
  return granule;
}

/// For each piece, an amount along its axis counted in blocks. Inside a block
/// the amount is zero or, with `isSize`, the block's extent.
static SmallVector<OpFoldResult> countInBlocks(Builder &builder,
                                               const Relayout &layout,
                                               ArrayRef<OpFoldResult> amounts,
                                               bool isSize = false) {
  return llvm::map_to_vector(layout.pieces, [&](Piece piece) -> OpFoldResult {
    int64_t block = layout.getBlockSize(piece.axis);
    if (piece.level > 0)
      return builder.getIndexAttr(isSize ? piece.extent : 0);
    if (block == 1)
      return amounts[piece.axis];
    return builder.getIndexAttr(*getConstantIntValue(amounts[piece.axis]) /
                                block);
  });
}

static unsigned findOutermost(const Relayout &layout, unsigned axis) {
  return llvm::find_if(layout.pieces,
                       [&](Piece piece) {
                         return piece.axis == axis && piece.level == 0;
                       }) -
         layout.pieces.begin();
}

//===----------------------------------------------------------------------===//
// Linalg ops
//===----------------------------------------------------------------------===//

/// Whether the op can take any rank, and any order of its loops.
static bool hasFreeLoops(linalg::LinalgOp op, ArrayRef<AffineMap> maps) {
  if (isa<linalg::GenericOp, linalg::BroadcastOp, linalg::ReduceOp>(op))
    return true;
  return isa<linalg::LinalgDialect>(op->getDialect()) &&
         !isa<linalg::TransposeOp>(op) && !op.hasIndexSemantics() &&
         op.getNumReductionLoops() == 0 &&
         llvm::all_of(maps, [](AffineMap map) {
           return map.isIdentity() || map.getNumResults() == 0;
         });
}

/// The axis of each loop: its place in an operand that every loop indexes.
static std::optional<SmallVector<unsigned>>
getAxesOfLoops(ArrayRef<AffineMap> maps) {
  const auto *full =
      llvm::find_if(maps, std::mem_fn(&AffineMap::isPermutation));
  if (full == maps.end())
    return std::nullopt;
  SmallVector<unsigned> axes(full->getNumDims());
  for (unsigned axis : llvm::seq(full->getNumDims()))
    axes[full->getDimPosition(axis)] = axis;
  return axes;
}

static std::optional<AxisModel> getLinalgModel(linalg::LinalgOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  std::optional<SmallVector<unsigned>> axisOf = getAxesOfLoops(maps);
  if (!axisOf || !op.hasPureTensorSemantics() || !hasFreeLoops(op, maps))
    return std::nullopt;

  AxisModel model;
  model.granules.assign(axisOf->size(), 0);
  for (auto [operand, map] : llvm::zip_equal(op->getOpOperands(), maps)) {
    auto type = dyn_cast<RankedTensorType>(operand.get().getType());
    if (!type)
      continue;
    SmallVector<unsigned> axes;
    int64_t previous = -1;
    for (auto [index, size] :
         llvm::zip_equal(map.getResults(), type.getShape())) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      axes.push_back(loop ? (*axisOf)[loop.getPosition()] : Relayout::noAxis);
      // A new layout would not remove a transpose that is in the op's own maps.
      if (loop ? std::exchange(previous, axes.back()) >= axes.back()
               : index != 0 || size != 1)
        return std::nullopt;
    }
    model.ports.push_back({operand.getOperandNumber(), {}, axes});
    if (op.isDpsInit(&operand))
      model.ports.push_back({op->getNumOperands() +
                                 op.getTiedOpResult(&operand).getResultNumber(),
                             {},
                             axes});
  }

  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray())) {
    auto omitsLoop = [loop = loop](AffineMap map) {
      return !map.isFunctionOfDim(loop);
    };
    if (iterator == utils::IteratorType::parallel &&
        llvm::none_of(ArrayRef(maps).take_back(op.getNumDpsInits()), omitsLoop))
      continue;
    model.ordered.push_back((*axisOf)[loop]);
    model.granules[(*axisOf)[loop]] = 1;
  }
  op->walk([&](linalg::IndexOp index) {
    if (index->getParentOp() == op)
      model.granules[(*axisOf)[index.getDim()]] = 1;
  });
  return model;
}

/// Makes the op's loops the pieces of the layout, in their order.
static void adaptLinalgOp(Builder &builder, linalg::LinalgOp op,
                          const RelaidOp &relaid) {
  SmallVector<AffineMap> oldMaps = op.getIndexingMapsArray();
  SmallVector<utils::IteratorType> oldIterators = op.getIteratorTypesArray();
  ArrayRef<Piece> pieces = relaid.layout.pieces;
  SmallVector<unsigned> axisOf = *getAxesOfLoops(oldMaps);
  SmallVector<AffineMap> maps(
      oldMaps.size(), AffineMap::get(pieces.size(), 0, op.getContext()));
  SmallVector<int64_t> omitted;
  for (const RelaidOp::Port &port : relaid.ports) {
    if (port.number >= maps.size())
      continue;
    SmallVector<unsigned> loops;
    SmallVector<int64_t> others;
    for (auto [loop, piece] : llvm::enumerate(pieces)) {
      if (llvm::is_contained(port.axes, piece.axis))
        loops.push_back(loop);
      else
        others.push_back(loop);
    }
    maps[port.number] = AffineMap::getMultiDimMapWithTargets(
        pieces.size(), loops, op.getContext());
    if (!others.empty())
      omitted = others;
  }

  if (auto generic = dyn_cast<linalg::GenericOp>(*op))
    generic.setIteratorTypesAttr(builder.getArrayAttr(
        llvm::map_to_vector(pieces, [&](Piece piece) -> Attribute {
          size_t loop = llvm::find(axisOf, piece.axis) - axisOf.begin();
          return linalg::IteratorTypeAttr::get(op.getContext(),
                                               oldIterators[loop]);
        })));
  if (op->hasAttr("indexing_maps"))
    op->setAttr("indexing_maps", builder.getAffineMapArrayAttr(maps));
  if (isa<linalg::BroadcastOp, linalg::ReduceOp>(op))
    op->setAttr("dimensions", builder.getDenseI64ArrayAttr(omitted));
  op->removeAttr(linalg::LinalgDialect::kMemoizedIndexingMapsAttrName);
  op->walk([&](linalg::IndexOp index) {
    if (index->getParentOp() == op)
      index.setDim(findOutermost(relaid.layout, axisOf[index.getDim()]));
  });
}

//===----------------------------------------------------------------------===//
// Pads, slices and concats
//===----------------------------------------------------------------------===//

static std::optional<AxisModel> getPadModel(tensor::PadOp op) {
  if (!op.getConstantPaddingValue())
    return std::nullopt;
  AxisModel model = getAlignedModel(op, op.getType().getRank());
  for (auto [granule, low, high] :
       llvm::zip_equal(model.granules, op.getStaticLow(), op.getStaticHigh()))
    granule = getGranule({low, high});
  for (auto [granule, size] :
       llvm::zip_equal(model.granules, op.getSourceType().getShape()))
    if (granule != 0 && ShapedType::isDynamic(size))
      granule = 1;
  return model;
}

static Operation *adaptPad(OpBuilder &builder, tensor::PadOp op,
                           const Relayout &layout, Type type, Value source) {
  Value padding = op.getConstantPaddingValue();
  if (op.getRegion().isAncestor(padding.getParentRegion()))
    padding = builder.clone(*padding.getDefiningOp())->getResult(0);
  return tensor::PadOp::create(
      builder, op.getLoc(), type, source,
      countInBlocks(builder, layout, op.getMixedLowPad()),
      countInBlocks(builder, layout, op.getMixedHighPad()), padding,
      op.getNofold());
}

/// `slice` is the number of the port that may lack axes of extent one.
template <typename Op>
static AxisModel getSliceModel(Op op, unsigned slice) {
  AxisModel model = getAlignedModel(op, op.getStaticSizes().size());
  // Stock MLIR can mistake which of several unit axes a subview drops.
  model.keepsRank = true;
  llvm::SmallBitVector dropped = op.getDroppedDims();
  llvm::erase_if(model.ports[slice].axes,
                 [&](unsigned axis) { return dropped.test(axis); });
  for (auto [granule, offset, size, stride] :
       llvm::zip_equal(model.granules, op.getStaticOffsets(),
                       op.getStaticSizes(), op.getStaticStrides()))
    granule = stride == 1 ? getGranule({offset, size}) : 1;
  // Nothing says that a dynamic axis around the slice is whole blocks.
  Value whole = op->getOperand(1 - slice);
  for (auto [granule, size] : llvm::zip_equal(
           model.granules, cast<ShapedType>(whole.getType()).getShape()))
    if (ShapedType::isDynamic(size))
      granule = 1;
  return model;
}

template <typename Op, typename... Leading>
static Operation *adaptSlice(OpBuilder &builder, Op op, const Relayout &layout,
                             Leading... leading) {
  SmallVector<OpFoldResult> strides = op.getMixedStrides();
  return Op::create(
      builder, op.getLoc(), leading...,
      countInBlocks(builder, layout, op.getMixedOffsets()),
      countInBlocks(builder, layout, op.getMixedSizes(), /*isSize=*/true),
      llvm::map_to_vector(layout.pieces,
                          [&](Piece piece) { return strides[piece.axis]; }));
}

static AxisModel getConcatModel(tensor::ConcatOp op) {
  AxisModel model = getAlignedModel(op, op.getRank());
  model.granules[op.getDim()] =
      getGranule(llvm::map_to_vector(op.getInputs(), [&](Value input) {
        return cast<ShapedType>(input.getType()).getDimSize(op.getDim());
      }));
  return model;
}

//===----------------------------------------------------------------------===//
// Dispatch
//===----------------------------------------------------------------------===//

static bool isElementwise(Operation *op) {
  return isa<TypecvtOp>(op) ||
         (OpTrait::hasElementwiseMappableTraits(op) &&
          op->getNumRegions() == 0 && op->getNumResults() > 0 &&
          isa<RankedTensorType>(op->getResultTypes().front()));
}

std::optional<AxisModel> AxisModel::get(Operation *op) {
  if (isElementwise(op))
    return getAlignedModel(
        op, cast<ShapedType>(op->getResultTypes().front()).getRank());
  return llvm::TypeSwitch<Operation *, std::optional<AxisModel>>(op)
      .Case(getLinalgModel)
      .Case(getPadModel)
      .Case(getConcatModel)
      .Case([](tensor::ExtractSliceOp op) { return getSliceModel(op, 1); })
      .Case([](tensor::InsertSliceOp op) { return getSliceModel(op, 0); })
      .Default(std::nullopt);
}

Operation *stow::adaptToLayout(OpBuilder &builder, const RelaidOp &relaid,
                               ValueRange operands, TypeRange resultTypes) {
  Operation *op = relaid.op;
  const Relayout &layout = relaid.layout;
  if (auto pad = dyn_cast<tensor::PadOp>(op))
    return adaptPad(builder, pad, layout, resultTypes[0], operands[0]);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return adaptSlice(builder, slice, layout,
                      cast<RankedTensorType>(resultTypes[0]), operands[0]);
  if (auto slice = dyn_cast<tensor::InsertSliceOp>(op))
    return adaptSlice(builder, slice, layout, operands[0], operands[1]);

  // Named ops derive their maps from their operands, so those change last.
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    adaptLinalgOp(builder, structured, relaid);
  if (auto concat = dyn_cast<tensor::ConcatOp>(op))
    concat.setDim(findOutermost(layout, concat.getDim()));
  op->setOperands(operands);
  for (auto [result, type] : llvm::zip_equal(op->getResults(), resultTypes))
    result.setType(type);
  return op;
}
