//===- Packs.cpp - Packs and unpacks as shuffles --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Packs.h"

#include "Analysis/Tensors/TensorGraph.h"
#include "Shuffles/Lowering.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace stow;
using Match = std::optional<ShuffleRecipe>;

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

Match stow::matchPack(OpBuilder &builder, linalg::PackOp op) {
  if (llvm::is_contained(op.getStaticInnerTiles(), 0))
    return std::nullopt;
  TypedAttr padValue = getConstantNumber(op.getPaddingValue());
  Value source = op.getPaddingValue() && !padValue ? padToTiles(builder, op)
                                                   : op.getSource();
  ShuffleMap map = ShuffleMap::getIdentity(getTensorShape(source));
  map.padValue = padValue;
  for (auto [position, axis] : llvm::enumerate(op.getOuterDimsPerm()))
    map.merge[position] = map.split[axis];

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
  return ShuffleRecipe{source, map};
}

Match stow::matchUnpack(OpBuilder &builder, linalg::UnPackOp op) {
  ShuffleMap map = ShuffleMap::getIdentity(getTensorShape(op.getSource()));
  unsigned rank = op.getDestRank();
  map.merge.resize(rank);
  for (auto [position, axis] : llvm::enumerate(op.getOuterDimsPerm()))
    map.merge[axis] = map.split[position];
  for (auto [position, axis] : llvm::enumerate(op.getInnerDimsPos()))
    map.merge[axis].push_back(rank + position);
  map.inferResultShape();

  auto empty = op.getDest().getDefiningOp<tensor::EmptyOp>();
  for (int64_t axis : op.getInnerDimsPos()) {
    map.resultShape[axis] = getTensorShape(op.getDest())[axis];
    if (ShapedType::isDynamic(map.resultShape[axis]))
      map.cropValues[axis] = empty ? empty.getDynamicSize(axis)
                                   : tensor::DimOp::create(builder, op.getLoc(),
                                                           op.getDest(), axis);
  }
  return ShuffleRecipe{op.getSource(), map};
}

/// Lets the op that computes `value` from `source`, behind any reshapes, write
/// to `destination`. Gives the value that then lies there.
static Value computeIn(RewriterBase &rewriter, Value value, Value source,
                       Value destination) {
  Value computed = value;
  while (computed != source && isTensorReshape(computed.getDefiningOp()))
    computed = computed.getDefiningOp()->getOperand(0);
  auto writer = computed.getDefiningOp<linalg::LinalgOp>();
  Location loc = value.getLoc();
  // A pack that only reshapes has built no op of its own.
  if (!writer || writer == source.getDefiningOp() ||
      !writer.getDpsInits()[0].getDefiningOp<tensor::EmptyOp>() ||
      !cast<ShapedType>(destination.getType()).hasStaticShape() ||
      !cast<ShapedType>(computed.getType()).hasStaticShape())
    return linalg::CopyOp::create(rewriter, loc, value, destination)
        .getResult(0);

  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(writer);
  Value view = createShuffle(rewriter, loc, destination,
                             ShuffleMap::getReshape(getTensorShape(destination),
                                                    getTensorShape(computed)));
  writer.setDpsInitOperand(0, lowerChain(rewriter, view.getDefiningOp()));
  return value;
}

static void lowerPack(RewriterBase &rewriter, DestinationStyleOpInterface op) {
  Value destination = op.getDpsInits()[0];
  if (llvm::is_contained(getTensorShape(destination), 0))
    return rewriter.replaceOp(op, destination);
  rewriter.setInsertionPoint(op);
  auto pack = dyn_cast<linalg::PackOp>(*op);
  Match recipe = pack ? matchPack(rewriter, pack)
                      : matchUnpack(rewriter, cast<linalg::UnPackOp>(*op));
  if (!recipe)
    return;
  Value value = recipe->buildFor(rewriter, op);
  if (auto cast = value.getDefiningOp<tensor::CastOp>())
    lowerChain(rewriter, cast.getSource().getDefiningOp());
  else
    value = lowerChain(rewriter, value.getDefiningOp());
  if (!destination.getDefiningOp<tensor::EmptyOp>())
    value = computeIn(rewriter, value, recipe->source, destination);
  rewriter.replaceOp(op, value);
}

void stow::lowerPacks(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](DestinationStyleOpInterface op) {
    if (isa<linalg::PackOp, linalg::UnPackOp>(op) &&
        op.hasPureTensorSemantics())
      lowerPack(rewriter, op);
  });
}
