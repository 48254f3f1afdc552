//===- Lowering.cpp - Shuffles and casts as upstream ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Shuffles/Lowering.h"

#include "Dialect/ShuffleMap.h"
#include "Shuffles/ScalarCast.h"
#include "Shuffles/Views.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;

using Ops = ArrayRef<Operation *>;

static RankedTensorType getType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

static Type getResultElement(Ops ops) {
  return getStoredType(getType(ops.back()->getResult(0)).getElementType());
}

/// The same bits as a tensor that differs in encoding or in being quantized.
static Value retype(OpBuilder &builder, Location loc, Value tensor,
                    RankedTensorType type) {
  if (auto scast = tensor.getDefiningOp<quant::StorageCastOp>())
    if (scast.getInput().getType() == type)
      return scast.getInput();
  RankedTensorType recoded =
      getType(tensor).cloneWithEncoding(type.getEncoding());
  if (recoded != tensor.getType())
    tensor = tensor::CastOp::create(builder, loc, recoded, tensor);
  if (type != recoded)
    tensor = quant::StorageCastOp::create(builder, loc, type, tensor);
  return tensor;
}

static linalg::GenericOp
buildGeneric(OpBuilder &builder, Location loc, ValueRange inputs,
             ArrayRef<AffineMap> inputMaps, ArrayRef<OpFoldResult> sizes,
             Type element, function_ref<Value(ValueRange)> compute) {
  Value init = tensor::EmptyOp::create(builder, loc, sizes, element);
  SmallVector<AffineMap> maps(inputMaps);
  maps.push_back(builder.getMultiDimIdentityMap(sizes.size()));
  auto generic = linalg::GenericOp::create(
      builder, loc, init.getType(), inputs, init, maps,
      SmallVector<utils::IteratorType>(sizes.size(),
                                       utils::IteratorType::parallel));
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&generic.getRegion());
  for (Value operand : generic->getOperands())
    body->addArgument(getType(operand).getElementType(), loc);
  linalg::YieldOp::create(builder, loc, compute(body->getArguments()));
  return generic;
}

//===----------------------------------------------------------------------===//
// Casts with a scale for each channel
//===----------------------------------------------------------------------===//

static Operation *buildPerAxisCast(OpBuilder &builder, TypecvtOp op,
                                   Value source) {
  Location loc = op.getLoc();
  Cast conversion = getCast(op);
  int64_t rank = op.getType().getRank();
  SmallVector<Value> inputs{source};
  SmallVector<AffineMap> maps{builder.getMultiDimIdentityMap(rank)};
  for (NumberType number : {conversion.source, conversion.result}) {
    auto type = dyn_cast<quant::UniformQuantizedPerAxisType>(number.type);
    if (!type)
      continue;
    SmallVector<Attribute> scales, offsets, zeroPoints;
    for (auto [scale, zeroPoint] :
         llvm::zip_equal(type.getScales(), type.getZeroPoints())) {
      scales.push_back(builder.getFloatAttr(type.getExpressedType(), scale));
      offsets.push_back(
          builder.getFloatAttr(type.getExpressedType(), zeroPoint));
      zeroPoints.push_back(builder.getIntegerAttr(
          type.getStorageType(),
          APInt(64, zeroPoint).trunc(number.getWidth())));
    }
    for (ArrayRef<Attribute> table : {scales, offsets, zeroPoints}) {
      auto tableType = RankedTensorType::get(
          table.size(), cast<TypedAttr>(table.front()).getType());
      inputs.push_back(arith::ConstantOp::create(
          builder, loc, DenseElementsAttr::get(tableType, table)));
      maps.push_back(AffineMap::get(
          rank, 0, builder.getAffineDimExpr(type.getQuantizedDimension())));
    }
  }
  return buildGeneric(
      builder, loc, inputs, maps, tensor::getMixedSizes(builder, loc, source),
      getResultElement(op.getOperation()), [&](ValueRange arguments) {
        auto read = [](ValueRange three) {
          return Quantization{three[0], three[1], three[2]};
        };
        // With one per-axis type, the other side ignores what it is given.
        Quantization from = read(arguments.drop_front());
        Quantization to = read(arguments.drop_back().take_back(3));
        return buildScalarCast(
            builder, loc, arguments[0], conversion,
            conversion.source.isPerAxis() ? from : Quantization(),
            conversion.result.isPerAxis() ? to : Quantization());
      });
}

//===----------------------------------------------------------------------===//
// Runs that permute pieces
//===----------------------------------------------------------------------===//

/// The map of all shuffles in `ops`, if it neither pads nor crops.
static std::optional<ShuffleMap> getPlainMap(Ops ops) {
  std::optional<ShuffleMap> all;
  for (Operation *op : ops)
    if (auto shuffle = dyn_cast<ShuffleOp>(op)) {
      ShuffleMap map = getMap(shuffle);
      // Padding would have to pass through the casts after it.
      if (map.pads() || !(all = all ? compose(*all, map) : map.normalize()))
        return std::nullopt;
    }
  if (!all)
    return ShuffleMap::getIdentity(getTensorShape(ops.front()->getOperand(0)));
  return all->crops() || all->hasExtentOperands() ? std::nullopt : all;
}

/// Permutes and casts `source`, which has an axis for each piece of `map`.
static Operation *buildPermutation(OpBuilder &builder, Location loc, Ops ops,
                                   const ShuffleMap &map, Value source) {
  SmallVector<int64_t> order;
  for (const ShuffleMap::Group &group : map.merge)
    llvm::append_range(order, group);
  SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(builder, loc, source);
  applyPermutationToVector(sizes, order);

  if (llvm::none_of(ops, llvm::IsaPred<TypecvtOp>))
    return linalg::TransposeOp::create(
        builder, loc, source,
        tensor::EmptyOp::create(builder, loc, sizes, getResultElement(ops)),
        order);
  AffineMap read = AffineMap::getMultiDimMapWithTargets(
      order.size(),
      llvm::to_vector_of<unsigned>(invertPermutationVector(order)),
      builder.getContext());
  return buildGeneric(builder, loc, source, read, sizes, getResultElement(ops),
                      [&](ValueRange arguments) {
                        Value value = arguments[0];
                        for (Operation *op : ops)
                          if (auto typecvt = dyn_cast<TypecvtOp>(op))
                            value = buildScalarCast(builder, op->getLoc(),
                                                    value, getCast(typecvt));
                        return value;
                      });
}

//===----------------------------------------------------------------------===//
// Any other run: each result element is fetched by its index
//===----------------------------------------------------------------------===//

namespace {
/// One shuffle of a run, with its extents at run time.
struct Stage {
  ShuffleMap map;
  SmallVector<OpFoldResult> sourceSizes;
  ShuffleSizes sizes;
  /// Whether the element at hand is in the source; null if it always is.
  Value isInside;

  /// Turns indices into the result into indices into the source.
  SmallVector<Value> traceBack(OpBuilder &builder, Location loc,
                               SmallVector<Value> indices);
};
} // namespace

static Value linearize(OpBuilder &builder, Location loc, ArrayRef<Value> digits,
                       ArrayRef<OpFoldResult> sizes) {
  if (digits.empty())
    return arith::ConstantIndexOp::create(builder, loc, 0);
  Value index = digits.front();
  for (auto [digit, size] : llvm::drop_begin(llvm::zip_equal(digits, sizes))) {
    index = arith::MulIOp::create(
        builder, loc, index,
        getValueOrCreateConstantIndexOp(builder, loc, size));
    index = arith::AddIOp::create(builder, loc, index, digit);
  }
  return index;
}

static SmallVector<Value> delinearize(OpBuilder &builder, Location loc,
                                      Value index,
                                      ArrayRef<OpFoldResult> sizes) {
  SmallVector<Value> digits(sizes.size());
  for (size_t at = sizes.size(); at-- > 1;) {
    Value size = getValueOrCreateConstantIndexOp(builder, loc, sizes[at]);
    digits[at] = arith::RemUIOp::create(builder, loc, index, size);
    index = arith::DivUIOp::create(builder, loc, index, size);
  }
  if (!digits.empty())
    digits.front() = index;
  return digits;
}

SmallVector<Value> Stage::traceBack(OpBuilder &builder, Location loc,
                                    SmallVector<Value> indices) {
  auto pick = [](const ShuffleMap::Group &group, const auto &table) {
    return llvm::map_to_vector(group,
                               [&](unsigned piece) { return table[piece]; });
  };
  if (map.hasFlatResult())
    indices = {linearize(builder, loc, indices, sizes.result)};
  SmallVector<Value> digits(map.pieces.size());
  for (auto [group, index] : llvm::zip_equal(map.merge, indices))
    for (auto [piece, digit] :
         llvm::zip_equal(group, delinearize(builder, loc, index,
                                            pick(group, sizes.pieces))))
      digits[piece] = digit;

  indices.clear();
  for (auto [axis, group] : llvm::enumerate(map.split)) {
    Value index =
        linearize(builder, loc, pick(group, digits), pick(group, sizes.pieces));
    if (map.padsAxis(axis)) {
      // Padding reads the first element instead, and then ignores it.
      Value inside = arith::CmpIOp::create(
          builder, loc, arith::CmpIPredicate::ult, index,
          getValueOrCreateConstantIndexOp(builder, loc, sourceSizes[axis]));
      index = arith::SelectOp::create(
          builder, loc, inside, index,
          arith::ConstantIndexOp::create(builder, loc, 0));
      isInside = isInside
                     ? arith::AndIOp::create(builder, loc, isInside, inside)
                     : inside;
    }
    indices.push_back(index);
  }
  if (map.hasFlatSource())
    return delinearize(builder, loc, indices.front(), sourceSizes);
  return indices;
}

static Operation *buildGather(OpBuilder &builder, Location loc, Ops ops,
                              Value source) {
  std::vector<Stage> stages;
  SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(builder, loc, source);
  for (Operation *op : ops) {
    if (auto shuffle = dyn_cast<ShuffleOp>(op)) {
      ShuffleMap map = getMap(shuffle).normalize();
      stages.push_back({map, sizes, buildSizes(builder, loc, map, sizes)});
      sizes = stages.back().sizes.result;
    }
  }
  if (stages.back().map.isEmpty())
    return tensor::EmptyOp::create(builder, loc, sizes, getResultElement(ops));

  auto fetch = [&](ValueRange) {
    SmallVector<Value> indices;
    for (size_t axis : llvm::seq(sizes.size()))
      indices.push_back(linalg::IndexOp::create(builder, loc, axis));
    for (Stage &stage : llvm::reverse(stages))
      indices = stage.traceBack(builder, loc, indices);

    Value value = tensor::ExtractOp::create(builder, loc, source, indices);
    const Stage *stage = stages.data();
    for (Operation *op : ops) {
      if (auto typecvt = dyn_cast<TypecvtOp>(op)) {
        value = buildScalarCast(builder, op->getLoc(), value, getCast(typecvt));
        continue;
      }
      if (stage->isInside)
        value = arith::SelectOp::create(
            builder, loc, stage->isInside, value,
            buildScalarConstant(builder, loc, stage->map.padValue));
      ++stage;
    }
    return value;
  };
  return buildGeneric(builder, loc, {}, {}, sizes, getResultElement(ops),
                      fetch);
}

//===----------------------------------------------------------------------===//
// Whole runs
//===----------------------------------------------------------------------===//

/// Builds the one op that moves the data of `ops`, and views round it.
static Value buildPass(OpBuilder &builder, Ops ops, Value source) {
  Location loc = ops.back()->getLoc();
  auto annotate = [&](Operation *op) {
    for (NamedAttribute attr : ops.back()->getDiscardableAttrs())
      if (attr.getName() != annotation::lossy)
        op->setDiscardableAttr(attr.getName(), attr.getValue());
    return op->getResult(0);
  };
  if (isPerAxisCast(ops.front()))
    return annotate(
        buildPerAxisCast(builder, cast<TypecvtOp>(ops.front()), source));

  std::optional<ShuffleMap> map = getPlainMap(ops);
  if (!map || (map->isEmpty() && llvm::any_of(ops, llvm::IsaPred<ShuffleOp>)))
    return annotate(buildGather(builder, loc, ops, source));
  if (map->isView() && llvm::none_of(ops, llvm::IsaPred<TypecvtOp>))
    return buildView(builder, loc, source, *map);
  Value pieces = splitIntoPieces(builder, loc, source, *map);
  pieces = annotate(buildPermutation(builder, loc, ops, *map, pieces));
  return mergePieces(builder, loc, pieces, *map);
}

static bool movesNoData(Operation *op) {
  auto shuffle = dyn_cast<ShuffleOp>(op);
  if (!shuffle)
    return false;
  ShuffleMap map = getMap(shuffle);
  return map.keepsOrder() && !map.pads() && !map.isEmpty() &&
         !map.hasExtentOperands();
}

Value stow::lowerChain(RewriterBase &rewriter, Ops chain) {
  Operation *last = chain.back();
  Location loc = last->getLoc();
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(last);
  Value value = chain.front()->getOperand(0);
  value = retype(
      rewriter, loc, value,
      RankedTensorType::get(getType(value).getShape(),
                            getStoredType(getType(value).getElementType())));

  auto buildViews = [&](Ops views) {
    for (Operation *op : views)
      value = buildView(rewriter, op->getLoc(), value,
                        getMap(cast<ShuffleOp>(op)).normalize());
  };
  Ops core = chain.drop_while(movesNoData);
  buildViews(chain.drop_back(core.size()));
  // A crop at the end belongs to the pass, which then writes less.
  Ops rest = core;
  while (!core.empty() && movesNoData(core.back()) &&
         !getMap(cast<ShuffleOp>(core.back())).crops())
    core = core.drop_back();
  if (!core.empty())
    value = buildPass(rewriter, core, value);
  buildViews(rest.drop_front(core.size()));

  value = retype(rewriter, loc, value, getType(last->getResult(0)));
  rewriter.replaceOp(last, value);
  for (Operation *op : llvm::reverse(chain.drop_back()))
    rewriter.eraseOp(op);
  return value;
}
