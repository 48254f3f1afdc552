//===- Patterns.cpp - Where upstream has no right pattern -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Tosa/Steps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stow;
using namespace stow::tosa_lowering;

namespace {
/// A row or a column of the input, and its share of an output element.
struct Tap {
  Value index, weight;
};
} // namespace

/// The two rows or columns next to `position * step + offset`, where one of the
/// input is `unit` long.
static std::array<Tap, 2> getTaps(ImplicitLocOpBuilder &b, Value position,
                                  int64_t unit, int64_t step, int64_t offset,
                                  int64_t extent, Type weightType) {
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(b, value);
  };
  // The offset is at least `-unit`, so one unit more keeps all this positive.
  Value place = arith::AddIOp::create(
      b, arith::MulIOp::create(b, position, constant(step)),
      constant(offset + unit));
  Value after = arith::DivUIOp::create(b, place, constant(unit));
  Value rest = arith::RemUIOp::create(b, place, constant(unit));
  auto getTap = [&](Value index, Value weight) {
    index = arith::MaxSIOp::create(b, index, constant(0));
    index = arith::MinSIOp::create(b, index, constant(extent - 1));
    return Tap{index, arith::IndexCastOp::create(b, weightType, weight)};
  };
  Value before = arith::SubIOp::create(b, after, constant(1));
  return {getTap(before, arith::SubIOp::create(b, constant(unit), rest)),
          getTap(after, rest)};
}

/// Upstream rounds a position towards zero, and so extrapolates where a
/// negative offset reaches past the edge.
static LogicalResult lowerIntegerBilinear(tosa::ResizeOp op,
                                          PatternRewriter &rewriter) {
  auto type = cast<RankedTensorType>(op.getType());
  Type element = type.getElementType();
  SmallVector<int64_t> scale, offset;
  if (op.getMode() != tosa::ResizeMode::BILINEAR || !element.isInteger() ||
      ShapedType::isDynamicShape(type.getShape().drop_front()) ||
      !tosa::getConstShapeValues(op.getScale().getDefiningOp(), scale) ||
      !tosa::getConstShapeValues(op.getOffset().getDefiningOp(), offset))
    return failure();

  TypedValue<TensorType> input = op.getInput();
  auto interpolate = [&](OpBuilder &builder, Location loc, ValueRange) {
    ImplicitLocOpBuilder b(loc, builder);
    auto getTapsAlong = [&](unsigned axis) {
      return getTaps(b, linalg::IndexOp::create(b, axis + 1), scale[2 * axis],
                     scale[2 * axis + 1], offset[axis],
                     input.getType().getDimSize(axis + 1), element);
    };
    std::array<Tap, 2> rows = getTapsAlong(0), columns = getTapsAlong(1);
    Value batch = linalg::IndexOp::create(b, 0);
    Value channel = linalg::IndexOp::create(b, 3);
    Value sum = arith::ConstantOp::create(b, b.getZeroAttr(element));
    for (Tap y : rows)
      for (Tap x : columns) {
        Value value = tensor::ExtractOp::create(
            b, input, ValueRange{batch, y.index, x.index, channel});
        value = convertScalarToDtype(b, loc, value, element,
                                     /*isUnsignedCast=*/false);
        Value weight = arith::MulIOp::create(b, y.weight, x.weight);
        sum = arith::AddIOp::create(b, sum,
                                    arith::MulIOp::create(b, value, weight));
      }
    linalg::YieldOp::create(b, sum);
  };

  SmallVector<Value> batch;
  if (type.isDynamicDim(0))
    batch.push_back(tensor::DimOp::create(rewriter, op.getLoc(), input, 0));
  Value empty = tensor::EmptyOp::create(rewriter, op.getLoc(), type, batch);
  rewriter.replaceOpWithNewOp<linalg::GenericOp>(
      op, type, ValueRange(), empty, rewriter.getMultiDimIdentityMap(4),
      tosa::getNParallelLoopsAttrs(4), interpolate);
  return success();
}

/// Upstream ends in a `tosa.reshape`, which takes one dynamic extent at most.
static LogicalResult lowerDynamicTile(tosa::TileOp op,
                                      PatternRewriter &rewriter) {
  SmallVector<int64_t> multiples;
  if (op.getInput1().getType().hasStaticShape() ||
      failed(op.getConstantMultiples(multiples)) ||
      llvm::any_of(multiples, [](int64_t multiple) { return multiple < 1; }))
    return failure();

  // Each dimension gets one before it that counts the copies.
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<OpFoldResult> extents;
  SmallVector<int64_t> added;
  SmallVector<ReassociationIndices> pairs;
  for (auto [multiple, extent] : llvm::zip_equal(
           multiples, tensor::getMixedSizes(b, op.getLoc(), op.getInput1()))) {
    int64_t dim = added.emplace_back(extents.size());
    pairs.push_back({dim, dim + 1});
    extents.append({b.getIndexAttr(multiple), extent});
  }
  Value empty =
      tensor::EmptyOp::create(b, extents, op.getType().getElementType());
  Value copies = linalg::BroadcastOp::create(b, op.getInput1(), empty, added)
                     ->getResult(0);
  Value tiled = tensor::CollapseShapeOp::create(b, copies, pairs);
  rewriter.replaceOp(op, castTo(b, op.getType(), tiled));
  return success();
}

/// Upstream takes a size of -1, for all that is left, to be a dynamic one.
static LogicalResult lowerOpenSlice(tosa::SliceOp op,
                                    PatternRewriter &rewriter) {
  SmallVector<int64_t> starts, sizes;
  if (!tosa::getConstShapeValues(op.getStart().getDefiningOp(), starts) ||
      !tosa::getConstShapeValues(op.getSize().getDefiningOp(), sizes) ||
      !llvm::is_contained(sizes, -1))
    return failure();

  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<OpFoldResult> extents;
  for (auto [dim, start, size] : llvm::enumerate(starts, sizes)) {
    if (size != -1) {
      extents.push_back(b.getIndexAttr(size));
      continue;
    }
    extents.push_back(getAsOpFoldResult(b.createOrFold<arith::SubIOp>(
        b.createOrFold<tensor::DimOp>(op.getInput1(), dim),
        arith::ConstantIndexOp::create(b, start))));
  }
  Value slice = tensor::ExtractSliceOp::create(
      b, op.getInput1(), getAsIndexOpFoldResult(b.getContext(), starts),
      extents, SmallVector<OpFoldResult>(sizes.size(), b.getIndexAttr(1)));
  rewriter.replaceOp(op, castTo(b, op.getType(), slice));
  return success();
}

/// `arith` has no cast between two floats of one width. The way through f32
/// rounds only once.
static LogicalResult castThroughF32(tosa::CastOp op,
                                    PatternRewriter &rewriter) {
  auto from = dyn_cast<FloatType>(getElementTypeOrSelf(op.getInput()));
  auto to = dyn_cast<FloatType>(op.getType().getElementType());
  if (!from || !to || from == to || from.getWidth() != to.getWidth() ||
      from.getWidth() > 16)
    return failure();
  Value wide = tosa::CastOp::create(rewriter, op.getLoc(),
                                    op.getType().clone(rewriter.getF32Type()),
                                    op.getInput());
  rewriter.replaceOpWithNewOp<tosa::CastOp>(op, op.getType(), wide);
  return success();
}

/// TOSA spells a division by a constant as a product with its reciprocal.
static LogicalResult foldReciprocal(tosa::ReciprocalOp op,
                                    PatternRewriter &rewriter) {
  auto type = cast<RankedTensorType>(op.getType());
  APFloat divisor(0.0);
  if (!type.hasStaticShape() ||
      !matchPattern(op.getInput1(), m_ConstantFloat(&divisor)) ||
      !divisor.isNormal())
    return failure();
  APFloat quotient = APFloat::getOne(divisor.getSemantics()) / divisor;
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(
      op, DenseElementsAttr::get(type, quotient));
  return success();
}

void tosa_lowering::populateOwnPatterns(RewritePatternSet &patterns) {
  // Upstream's patterns for `tosa.resize` have benefits of up to 300.
  PatternBenefit first = 1000;
  patterns.add(lowerIntegerBilinear, first);
  patterns.add(lowerDynamicTile, first);
  patterns.add(lowerOpenSlice, first);
  patterns.add(castThroughF32, first);
  patterns.add(foldReciprocal, first);
}
