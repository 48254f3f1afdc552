//===- ShuffleMap.cpp - The index map of a shuffle ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/ShuffleMap.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <map>

using namespace mlir;
using namespace stow;

ShuffleMap ShuffleMap::getIdentity(ArrayRef<int64_t> shape) {
  ShuffleMap map;
  map.sourceShape.assign(shape);
  for (int64_t size : shape)
    map.split.push_back({map.addPiece({size})});
  map.merge = map.split;
  map.inferResultShape();
  return map;
}

ShuffleMap ShuffleMap::getReshape(ArrayRef<int64_t> source,
                                  ArrayRef<int64_t> result) {
  ShuffleMap map;
  map.sourceShape.assign(source);
  map.resultShape.assign(result);
  map.cropValues.resize(result.size());
  map.split =
      map.merge = {Group{map.addPiece({ShapedType::getNumElements(source)})}};
  return map;
}

FailureOr<ShuffleMap> ShuffleMap::getConversion(ArrayRef<int64_t> shape,
                                                LayoutAttr from, LayoutAttr to,
                                                ErrorEmitter emitError) {
  if (failed(from.verifyEncoding(shape, Type(), emitError)))
    return failure();

  // Each logical axis is cut at every stride of either layout, coarsest first.
  std::map<char, std::map<int64_t, unsigned, std::greater<>>> pieceAt;
  for (auto [layout, other] : {std::pair(from, to), std::pair(to, from)}) {
    for (const LayoutAxis &axis : layout.getAxes()) {
      if (axis.isFiller())
        continue;
      if (!llvm::is_contained(
              llvm::map_range(other.getAxes(), std::mem_fn(&LayoutAxis::name)),
              axis.name))
        return emitError() << layout << " has the axis " << Twine(axis.name)
                           << ", but " << other << " does not";
      pieceAt[axis.name].try_emplace(axis.stride);
    }
  }

  ShuffleMap map;
  map.sourceShape.assign(shape);
  for (auto &[name, cuts] : pieceAt) {
    int64_t outer = 0;
    for (auto &[stride, piece] : cuts) {
      if (outer % stride != 0)
        return emitError() << "cannot turn blocks of " << stride << " and "
                           << outer << " along " << Twine(name)
                           << " into each other in one shuffle; go through a "
                              "layout that keeps the axis whole";
      piece = map.addPiece(outer ? Extent{outer / stride} : Extent{});
      outer = stride;
    }
  }
  auto getGroup = [&](const LayoutAxis &axis) {
    Group group;
    if (!axis.isFiller())
      for (auto [stride, piece] : pieceAt[axis.name])
        if (stride >= axis.stride &&
            (axis.isOpen() || stride < axis.stride * axis.extent))
          group.push_back(piece);
    return group;
  };
  for (auto [axis, size] : llvm::zip_equal(from.getAxes(), shape)) {
    ArrayRef<unsigned> group = map.split.emplace_back(getGroup(axis));
    if (axis.isOpen() && ShapedType::isStatic(size))
      map.pieces[group.front()].size =
          llvm::divideCeilSigned(size, map.getExtent(group.drop_front()));
  }
  std::optional<int64_t> count = 1;
  for (const Extent &piece : map.pieces)
    if (piece.size > 0 && !(count = llvm::checkedMul(*count, piece.size)))
      return emitError() << "has more than 2^63 elements";
  map.merge = llvm::map_to_vector<6>(to.getAxes(), getGroup);
  map.inferResultShape();
  return map;
}

unsigned ShuffleMap::addPiece(Extent extent) {
  pieces.push_back(extent);
  return pieces.size() - 1;
}

void ShuffleMap::inferResultShape() {
  resultShape.clear();
  for (const Group &group : merge)
    resultShape.push_back(getExtent(group));
  cropValues.assign(merge.size(), Value());
}

int64_t ShuffleMap::getExtent(ArrayRef<unsigned> group) const {
  int64_t product = 1;
  for (unsigned piece : group) {
    if (!pieces[piece].isStatic())
      return ShapedType::kDynamic;
    product *= pieces[piece].size;
  }
  return product;
}

bool ShuffleMap::padsAxis(unsigned axis) const {
  if (hasFlatSource())
    return false;
  int64_t extent = getExtent(split[axis]);
  if (ShapedType::isStatic(extent))
    return extent > sourceShape[axis];
  auto isInferred = [&](unsigned piece) { return pieces[piece].isInferred(); };
  auto isBlock = [&](unsigned piece) {
    return !isInferred(piece) && pieces[piece].size != 1;
  };
  return padValue && llvm::any_of(split[axis], isInferred) &&
         llvm::any_of(split[axis], isBlock);
}

bool ShuffleMap::cropsAxis(unsigned axis) const {
  return !hasFlatResult() &&
         (cropValues[axis] || getExtent(merge[axis]) != resultShape[axis]);
}

bool ShuffleMap::pads() const {
  return llvm::any_of(llvm::seq<unsigned>(sourceShape.size()),
                      [&](unsigned axis) { return padsAxis(axis); });
}

bool ShuffleMap::crops() const {
  return llvm::any_of(llvm::seq<unsigned>(resultShape.size()),
                      [&](unsigned axis) { return cropsAxis(axis); });
}

bool ShuffleMap::hasExtentOperands() const {
  return llvm::any_of(pieces, [](const Extent &piece) { return piece.value; });
}

bool ShuffleMap::isStatic() const {
  return llvm::all_of(pieces, std::mem_fn(&Extent::isStatic));
}

bool ShuffleMap::keepsOrder() const {
  auto getOrder = [&](const Groups &groups) {
    SmallVector<unsigned> order;
    for (const Group &group : groups)
      for (unsigned piece : group)
        if (pieces[piece].size != 1)
          order.push_back(piece);
    return order;
  };
  return getOrder(split) == getOrder(merge);
}

bool ShuffleMap::isIdentity() const {
  if (sourceShape != resultShape || !isView())
    return false;
  if (ShapedType::isStaticShape(sourceShape))
    return true;
  ShuffleMap normal = normalize();
  return normal.split == normal.merge;
}

std::optional<ShuffleMap> ShuffleMap::invert() const {
  if (pads() || crops() || isEmpty() || hasExtentOperands())
    return std::nullopt;
  // Two dynamic extents cannot be told from their product.
  auto isInferred = [&](unsigned piece) { return pieces[piece].isInferred(); };
  for (const Group &group : merge)
    if (llvm::count_if(group, isInferred) > 1)
      return std::nullopt;
  ShuffleMap inverse{resultShape, sourceShape, pieces, merge, split};
  inverse.cropValues.resize(sourceShape.size());
  return inverse;
}

bool ShuffleMap::operator==(const ShuffleMap &other) const {
  auto tie = [](const ShuffleMap &map) {
    return std::tie(map.sourceShape, map.resultShape, map.pieces, map.split,
                    map.merge, map.cropValues, map.padValue);
  };
  return tie(*this) == tie(other);
}

bool stow::convertsLayouts(const ShuffleMap &map, LayoutAttr from,
                           LayoutAttr to) {
  FailureOr<ShuffleMap> conversion = ShuffleMap::getConversion(
      map.sourceShape, from, to, [] { return InFlightDiagnostic(); });
  if (failed(conversion) ||
      conversion->resultShape.size() != map.resultShape.size() ||
      (conversion->pads() && !map.padValue))
    return false;
  for (auto [axis, whole, size, cropValue] :
       llvm::zip_equal(to.getAxes(), conversion->resultShape, map.resultShape,
                       map.cropValues)) {
    if (size == whole && !cropValue)
      continue;
    if (!axis.isOpen() || (ShapedType::isDynamic(size) && !cropValue) ||
        (ShapedType::isStatic(whole) && size > whole))
      return false;
  }
  conversion->padValue = map.padValue;
  conversion->resultShape = map.resultShape;
  conversion->cropValues = map.cropValues;
  return conversion->normalize() == map.normalize();
}

RankedTensorType stow::getShuffledType(const ShuffleMap &map, Type element) {
  auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(element);
  if (!perAxis)
    return RankedTensorType::get(map.resultShape, element);

  ShuffleMap normal = map.normalize();
  unsigned axis = perAxis.getQuantizedDimension();
  if (normal.hasFlatSource() || normal.hasFlatResult() ||
      axis >= normal.split.size() || normal.padsAxis(axis))
    return {};
  unsigned moved =
      llvm::find(normal.merge, normal.split[axis]) - normal.merge.begin();
  if (moved == normal.merge.size() || normal.cropsAxis(moved))
    return {};
  return RankedTensorType::get(map.resultShape,
                               quant::UniformQuantizedPerAxisType::get(
                                   perAxis.getFlags(), perAxis.getStorageType(),
                                   perAxis.getExpressedType(),
                                   perAxis.getScales(), perAxis.getZeroPoints(),
                                   moved, perAxis.getStorageTypeMin(),
                                   perAxis.getStorageTypeMax()));
}

/// Applies `Op` to two extents, creating nothing for an identity or a constant.
template <typename Op>
static OpFoldResult combine(OpBuilder &builder, Location loc, OpFoldResult lhs,
                            OpFoldResult rhs) {
  if (isOneInteger(rhs))
    return lhs;
  if constexpr (std::is_same_v<Op, arith::MulIOp>) {
    std::optional<int64_t> left = getConstantIntValue(lhs),
                           right = getConstantIntValue(rhs);
    if (left == 1)
      return rhs;
    if (isa<Attribute>(lhs) && isa<Attribute>(rhs))
      return builder.getIndexAttr(*left * *right);
  }
  Value left = getValueOrCreateConstantIndexOp(builder, loc, lhs);
  Value right = getValueOrCreateConstantIndexOp(builder, loc, rhs);
  return Op::create(builder, loc, left, right).getResult();
}

ShuffleSizes stow::buildSizes(OpBuilder &builder, Location loc,
                              const ShuffleMap &map,
                              ArrayRef<OpFoldResult> sourceSizes) {
  ShuffleSizes sizes;
  for (const Extent &piece : map.pieces)
    sizes.pieces.push_back(piece.isStatic()
                               ? OpFoldResult(builder.getIndexAttr(piece.size))
                               : OpFoldResult(piece.value));
  auto multiplyKnown = [&](const ShuffleMap::Group &group) {
    OpFoldResult product = builder.getIndexAttr(1);
    for (unsigned piece : group)
      if (sizes.pieces[piece])
        product =
            combine<arith::MulIOp>(builder, loc, product, sizes.pieces[piece]);
    return product;
  };

  for (auto [axis, group] : llvm::enumerate(map.split)) {
    for (unsigned piece : group) {
      if (!map.pieces[piece].isInferred())
        continue;
      OpFoldResult size = sourceSizes[axis], block = multiplyKnown(group);
      // Rounding up is spelled out: not every lowering expands ceildivui.
      if (map.padsAxis(axis)) {
        Value one = arith::ConstantIndexOp::create(builder, loc, 1);
        Value slack = builder.createOrFold<arith::SubIOp>(
            loc, getValueOrCreateConstantIndexOp(builder, loc, block), one);
        size = builder.createOrFold<arith::AddIOp>(
            loc, getValueOrCreateConstantIndexOp(builder, loc, size), slack);
      }
      size = combine<arith::DivUIOp>(builder, loc, size, block);
      sizes.pieces[piece] = getValueOrCreateConstantIndexOp(builder, loc, size);
    }
  }
  for (auto [axis, size] : llvm::enumerate(map.resultShape)) {
    if (ShapedType::isStatic(size))
      sizes.result.push_back(builder.getIndexAttr(size));
    else if (map.cropValues[axis])
      sizes.result.push_back(map.cropValues[axis]);
    else
      sizes.result.push_back(getValueOrCreateConstantIndexOp(
          builder, loc, multiplyKnown(map.merge[axis])));
  }
  return sizes;
}
