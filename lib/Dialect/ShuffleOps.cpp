//===- ShuffleOps.cpp - The shuffle op ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Dialect/ShuffleOps.h"

#include "Dialect/CastRules.h"
#include "Dialect/Chain.h"
#include "Dialect/ConstantFolding.h"
#include "Dialect/ShuffleMap.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace stow;

#include "stow/Dialect/ShuffleEnums.cpp.inc"

#define GET_OP_CLASSES
#include "stow/Dialect/ShuffleOps.cpp.inc"

void StowDialect::registerShuffleOps() {
  addOperations<
#define GET_OP_LIST
#include "stow/Dialect/ShuffleOps.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// From attributes to a map
//===----------------------------------------------------------------------===//

static LayoutAttr getLayout(RankedTensorType type) {
  return type ? dyn_cast_if_present<LayoutAttr>(type.getEncoding()) : nullptr;
}

static LogicalResult readSplit(ShuffleOp::Adaptor op, ShuffleMap &map,
                               ErrorEmitter emitError) {
  if (!op.getSplit()) {
    for (int64_t size : map.sourceShape)
      map.split.push_back({map.addPiece({size})});
    return success();
  }
  ValueRange values = op.getSplitExtents();
  std::optional<int64_t> count = 1;
  for (auto extents : op.getSplit()->getAsRange<DenseI64ArrayAttr>()) {
    ShuffleMap::Group &group = map.split.emplace_back();
    for (int64_t size : extents.asArrayRef()) {
      if (size == ShuffleOp::kOperandExtent && !values.empty()) {
        group.push_back(map.addPiece({ShapedType::kDynamic, values.front()}));
        values = values.drop_front();
        continue;
      }
      if (size < 0 && ShapedType::isStatic(size))
        return emitError() << "has a piece of negative extent " << size;
      if (size > 0 && !(count = llvm::checkedMul(*count, size)))
        return emitError() << "has more than 2^63 elements";
      group.push_back(map.addPiece({size}));
    }
  }
  if (!values.empty())
    return emitError() << "has more extent operands than 'split' uses";
  return success();
}

static LogicalResult checkSplit(const ShuffleMap &map, ErrorEmitter emitError) {
  if (map.hasFlatSource()) {
    if (map.split.size() != 1 || !ShapedType::isStaticShape(map.sourceShape))
      return emitError() << "splits " << map.split.size()
                         << " axes, but the source has rank "
                         << map.sourceShape.size();
    int64_t count = ShapedType::getNumElements(map.sourceShape);
    if (map.getExtent(map.split[0]) != count)
      return emitError() << "splits the whole source, so its pieces must "
                         << "multiply to " << count;
    return success();
  }
  for (auto [axis, group, size] : llvm::enumerate(map.split, map.sourceShape)) {
    unsigned inferred = 0, given = 0;
    bool isEmpty = false;
    for (unsigned piece : group) {
      inferred += map.pieces[piece].isInferred();
      given += static_cast<bool>(map.pieces[piece].value);
      isEmpty |= map.pieces[piece].size == 0;
    }
    int64_t extent = map.getExtent(group);
    if (inferred > 1 || (inferred && isEmpty))
      return emitError() << "cannot infer the pieces of axis " << axis
                         << ": '?' stands beside another '?' or a 0";
    if (ShapedType::isDynamic(size) && !inferred && !given)
      return emitError() << "needs a dynamic piece for the dynamic axis "
                         << axis;
    if (ShapedType::isStatic(size) && inferred && !given)
      return emitError() << "has '?' among the pieces of the static axis "
                         << axis;
    if (ShapedType::isDynamic(extent) || extent == size)
      continue;
    if (extent < size || size == 0)
      return emitError() << "splits axis " << axis << " of extent " << size
                         << " into pieces that multiply to " << extent;
    if (!map.padValue)
      return emitError() << "needs 'pad' to fill axis " << axis << " from "
                         << size << " to " << extent;
  }
  return success();
}

static LogicalResult readMerge(ShuffleOp::Adaptor op, ShuffleMap &map,
                               ErrorEmitter emitError) {
  int64_t count = map.pieces.size();
  if (!op.getMerge()) {
    for (unsigned piece : llvm::seq<unsigned>(count))
      map.merge.push_back({piece});
    return success();
  }
  llvm::SmallBitVector placed(count);
  for (auto pieces : op.getMerge()->getAsRange<DenseI64ArrayAttr>()) {
    ShuffleMap::Group &group = map.merge.emplace_back();
    for (int64_t piece : pieces.asArrayRef()) {
      if (piece < 0 || piece >= count)
        return emitError() << "places piece " << piece << ", but there are "
                           << count << " pieces";
      if (placed.test(piece))
        return emitError() << "places piece " << piece << " twice";
      placed.set(piece);
      group.push_back(piece);
    }
  }
  if (!placed.all())
    return emitError() << "does not place piece " << placed.find_first_unset();
  return success();
}

static LogicalResult readCrop(ShuffleOp::Adaptor op, ShuffleMap &map,
                              ErrorEmitter emitError) {
  ArrayRef<int64_t> axes = op.getCropAxes().value_or(ArrayRef<int64_t>());
  ArrayRef<int64_t> sizes =
      op.getStaticCropExtents().value_or(ArrayRef<int64_t>());
  ValueRange values = op.getCropExtents();
  if (axes.size() != sizes.size() ||
      llvm::count_if(sizes, ShapedType::isDynamic) != llvm::size(values))
    return emitError() << "needs one extent for each axis that it crops";
  int64_t previous = -1, rank = map.resultShape.size();
  for (auto [axis, size] : llvm::zip_equal(axes, sizes)) {
    if (axis <= previous || axis >= rank)
      return emitError() << "crops axis " << axis << ", but the axes must "
                         << "ascend from 0 and stay below " << rank;
    int64_t whole = std::exchange(map.resultShape[axis], size);
    if (ShapedType::isDynamic(size)) {
      map.cropValues[axis] = values.front();
      values = values.drop_front();
    } else if (size < 0 || (ShapedType::isStatic(whole) && size > whole)) {
      return emitError() << "cannot crop axis " << axis << " to " << size
                         << ", which is outside it";
    }
    previous = axis;
  }
  return success();
}

static bool hasCountableElements(ArrayRef<int64_t> shape) {
  std::optional<int64_t> count = 1;
  return llvm::all_of(shape, [&](int64_t size) {
    return size <= 0 || (count = llvm::checkedMul(*count, size));
  });
}

/// Reads the map of an op whose result type may not be known yet.
static FailureOr<ShuffleMap> readMap(ShuffleOp::Adaptor op,
                                     RankedTensorType result,
                                     ErrorEmitter emitError) {
  auto source = cast<RankedTensorType>(op.getSource().getType());
  if (!hasCountableElements(source.getShape()) ||
      (result && !hasCountableElements(result.getShape())))
    return emitError() << "has more than 2^63 elements";
  LayoutAttr from = op.getFromAttr(), to = op.getToAttr();
  bool hasPieces = op.getSplit() || op.getMerge();
  if (!from != !to || (from && hasPieces))
    return emitError() << "takes either 'from' and 'to', or pieces";
  if (!op.getSplit() && !op.getSplitExtents().empty())
    return emitError() << "has more extent operands than 'split' uses";
  if (!from && !hasPieces && getLayout(source) && getLayout(result)) {
    from = getLayout(source);
    to = getLayout(result);
  }

  ShuffleMap map;
  if (from) {
    FailureOr<ShuffleMap> conversion =
        ShuffleMap::getConversion(source.getShape(), from, to, emitError);
    if (failed(conversion))
      return failure();
    map = std::move(*conversion);
  } else if (!hasPieces && !op.getCropAxes() && result &&
             source.hasStaticShape() && result.hasStaticShape()) {
    if (source.getNumElements() != result.getNumElements())
      return emitError() << "cannot reshape " << source.getNumElements()
                         << " elements into " << result.getNumElements();
    map = ShuffleMap::getReshape(source.getShape(), result.getShape());
    map.padValue = op.getPadAttr();
    return map;
  } else {
    map.sourceShape.assign(source.getShape());
    if (failed(readSplit(op, map, emitError)) ||
        failed(readMerge(op, map, emitError)))
      return failure();
    map.inferResultShape();
  }
  map.padValue = op.getPadAttr();
  if (failed(checkSplit(map, emitError)) ||
      failed(readCrop(op, map, emitError)))
    return failure();

  if (map.merge.size() == 1 && !from && !map.crops() && result &&
      result.hasStaticShape() &&
      result.getNumElements() == map.resultShape[0]) {
    map.resultShape.assign(result.getShape());
    map.cropValues.resize(result.getRank());
  }
  return map;
}

ShuffleMap stow::getMap(ShuffleOp op) {
  return *readMap(op, op.getType(), [&] { return op.emitOpError(); });
}

//===----------------------------------------------------------------------===//
// Verification and type inference
//===----------------------------------------------------------------------===//

static LogicalResult verifyPadValue(ShuffleOp op) {
  TypedAttr pad = op.getPadAttr();
  Type element = op.getSource().getType().getElementType();
  if (!pad)
    return success();
  if (isa<quant::QuantizedType>(element)) {
    if (!getZeroPoint(element))
      return op.emitOpError("cannot pad ")
             << element << ", which has no single zero point";
    if (pad != getZeroPoint(element))
      return op.emitOpError("must pad a quantized type with its zero point, ")
             << getZeroPoint(element);
  } else if (!isa<IntegerAttr, FloatAttr>(pad) || pad.getType() != element) {
    return op.emitOpError("must pad with a number of the element type ")
           << element << ", not with " << pad;
  }
  return success();
}

static LogicalResult verifyLayouts(ShuffleOp op, const ShuffleMap &map) {
  RankedTensorType source = op.getSource().getType(), result = op.getType();
  auto emitError = [&] { return op.emitOpError(); };
  for (auto [type, stated] : {std::pair(source, op.getFromAttr()),
                              std::pair(result, op.getToAttr())}) {
    if (type.getEncoding() && !getLayout(type))
      return emitError() << "cannot move the elements of a tensor encoded as "
                         << type.getEncoding();
    if (stated && getLayout(type) && stated != getLayout(type))
      return emitError() << "names " << stated << " for a tensor encoded as "
                         << getLayout(type);
    if (LayoutAttr layout = stated ? stated : getLayout(type))
      if (failed(layout.verifyEncoding(type.getShape(), Type(), emitError)))
        return failure();
  }
  if (getLayout(source) && getLayout(result) &&
      !convertsLayouts(map, getLayout(source), getLayout(result)))
    return emitError() << "does not turn " << getLayout(source) << " into "
                       << getLayout(result) << ", as its types say";
  return success();
}

static FailureOr<RankedTensorType>
inferType(const ShuffleMap &map, Value source, ErrorEmitter emitError) {
  Type element = cast<ShapedType>(source.getType()).getElementType();
  if (isa<quant::UniformQuantizedSubChannelType>(element))
    return emitError() << "cannot move elements that are quantized by block";
  if (RankedTensorType type = getShuffledType(map, element))
    return type;
  return emitError() << "must keep the quantized axis of " << element
                     << " whole";
}

LogicalResult ShuffleOp::verify() {
  auto emitError = [&] { return emitOpError(); };
  FailureOr<ShuffleMap> map = readMap(*this, getType(), emitError);
  if (failed(map) || failed(verifyPadValue(*this)))
    return failure();
  FailureOr<RankedTensorType> type = inferType(*map, getSource(), emitError);
  if (failed(type))
    return failure();
  if (*type != getType().dropEncoding())
    return emitError() << "gives " << *type << ", but its result has type "
                       << getType();
  return verifyLayouts(*this, *map);
}

LogicalResult
ShuffleOp::inferReturnTypes(MLIRContext *, std::optional<Location> loc,
                            ValueRange operands, DictionaryAttr attributes,
                            OpaqueProperties properties, RegionRange regions,
                            SmallVectorImpl<Type> &types) {
  Adaptor op(operands, attributes, properties, regions);
  auto emitError = [&] {
    return loc ? mlir::emitError(*loc, "'stow.shuffle' op ")
               : InFlightDiagnostic();
  };
  auto source = dyn_cast<RankedTensorType>(op.getSource().getType());
  if (!source)
    return emitError() << "needs a ranked tensor";
  FailureOr<ShuffleMap> map = readMap(op, /*result=*/nullptr, emitError);
  if (failed(map))
    return failure();
  FailureOr<RankedTensorType> type = inferType(*map, op.getSource(), emitError);
  if (failed(type))
    return failure();
  types.push_back(
      type->cloneWithEncoding(getLayout(source) ? op.getToAttr() : nullptr));
  return success();
}

LogicalResult
ShuffleOp::refineReturnTypes(MLIRContext *context, std::optional<Location> loc,
                             ValueRange operands, DictionaryAttr attributes,
                             OpaqueProperties properties, RegionRange regions,
                             SmallVectorImpl<Type> &types) {
  // A stated type can say more than is inferred. The verifier checks it.
  return types.empty() ? inferReturnTypes(context, loc, operands, attributes,
                                          properties, regions, types)
                       : success();
}

LogicalResult
ShuffleOp::reifyResultShapes(OpBuilder &builder,
                             ReifiedRankedShapedTypeDims &shapes) {
  shapes.push_back(
      buildSizes(builder, getLoc(), getMap(*this),
                 tensor::getMixedSizes(builder, getLoc(), getSource()))
          .result);
  return success();
}

//===----------------------------------------------------------------------===//
// Building and folding
//===----------------------------------------------------------------------===//

void ShuffleOp::build(OpBuilder &builder, OperationState &state, Value source,
                      ArrayRef<int64_t> permutation) {
  SmallVector<Attribute> merge;
  for (int64_t axis : permutation)
    merge.push_back(builder.getDenseI64ArrayAttr(axis));
  build(builder, state, source, ValueRange(), ValueRange(), /*from=*/nullptr,
        /*to=*/nullptr, /*split=*/nullptr, builder.getArrayAttr(merge),
        /*pad=*/nullptr, /*crop_axes=*/nullptr,
        /*static_crop_extents=*/nullptr);
}

void ShuffleOp::build(OpBuilder &builder, OperationState &state, Value source,
                      LayoutAttr from, LayoutAttr to, TypedAttr pad) {
  build(builder, state, source, ValueRange(), ValueRange(), from, to,
        /*split=*/nullptr, /*merge=*/nullptr, pad, /*crop_axes=*/nullptr,
        /*static_crop_extents=*/nullptr);
}

ShuffleOp stow::createShuffle(OpBuilder &builder, Location loc, Value source,
                              const ShuffleMap &anyForm, Attribute encoding,
                              LayoutAttr from, LayoutAttr to) {
  auto sourceType = cast<RankedTensorType>(source.getType());
  ShuffleMap map = anyForm.normalize();
  SmallVector<Attribute> split, merge;
  SmallVector<Value> splitValues, cropValues;
  bool splitsAxes = map.hasFlatSource();
  for (auto [axis, group] : llvm::enumerate(map.split)) {
    SmallVector<int64_t> extents;
    for (unsigned piece : group) {
      auto [size, value] = map.pieces[piece];
      extents.push_back(value ? ShuffleOp::kOperandExtent : size);
      if (value)
        splitValues.push_back(value);
    }
    splitsAxes =
        splitsAxes || ArrayRef(extents) != ArrayRef(map.sourceShape[axis]);
    split.push_back(builder.getDenseI64ArrayAttr(extents));
  }
  for (const ShuffleMap::Group &group : map.merge)
    merge.push_back(
        builder.getDenseI64ArrayAttr(llvm::to_vector_of<int64_t>(group)));

  // Layouts round up to whole blocks, which the normal form may have undone.
  ShuffleMap uncropped =
      from ? *ShuffleMap::getConversion(map.sourceShape, from, to,
                                        [&] { return emitError(loc); })
           : map;
  SmallVector<int64_t> cropAxes, cropSizes;
  for (auto [axis, size, value] :
       llvm::enumerate(map.resultShape, map.cropValues)) {
    if (from ? !value && size == uncropped.resultShape[axis]
             : !map.cropsAxis(axis))
      continue;
    cropAxes.push_back(axis);
    cropSizes.push_back(size);
    if (value)
      cropValues.push_back(value);
  }

  bool isReshape = map.isView() && sourceType.hasStaticShape() &&
                   ShapedType::isStaticShape(map.resultShape) &&
                   !(encoding && sourceType.getEncoding());
  bool hasPieces = !from && !isReshape;
  return ShuffleOp::create(
      builder, loc,
      getShuffledType(map, sourceType.getElementType())
          .cloneWithEncoding(encoding),
      source, splitValues, cropValues, from, to,
      hasPieces && splitsAxes ? builder.getArrayAttr(split) : nullptr,
      hasPieces ? builder.getArrayAttr(merge) : nullptr, map.padValue,
      cropAxes.empty() ? nullptr : builder.getDenseI64ArrayAttr(cropAxes),
      cropAxes.empty() ? nullptr : builder.getDenseI64ArrayAttr(cropSizes));
}

OpFoldResult ShuffleOp::fold(FoldAdaptor adaptor) {
  if (isPinned(*this))
    return {};
  if (getSource().getType() == getType() && getMap(*this).isIdentity())
    return getSource();
  return foldConstant(*this, adaptor.getSource());
}

LogicalResult ShuffleOp::canonicalize(ShuffleOp op, PatternRewriter &rewriter) {
  return simplifyChain(rewriter, op);
}
