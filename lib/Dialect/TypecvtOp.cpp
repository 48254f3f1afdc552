//===- TypecvtOp.cpp - The cast op ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/CastRules.h"
#include "Dialect/Chain.h"
#include "Dialect/ConstantFolding.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace stow;

static NumberType getNumberType(RankedTensorType type,
                                std::optional<Signedness> sign) {
  Type element = type.getElementType();
  return {element, element.isUnsignedInteger() || sign == Signedness::Unsigned};
}

Cast stow::getCast(TypecvtOp op) {
  return {getNumberType(op.getSource().getType(), op.getSourceSign()),
          getNumberType(op.getType(), op.getResultSign()), op.getRounding(),
          op.getOverflow()};
}

bool stow::isPerAxisCast(Operation *op) {
  auto typecvt = dyn_cast<TypecvtOp>(op);
  return typecvt && getCast(typecvt).isPerAxis();
}

TypecvtOp stow::createTypecvt(OpBuilder &builder, Location loc, Value source,
                              const Cast &conversion) {
  auto getSign = [&](NumberType number) -> SignednessAttr {
    if (!number.type.isSignlessInteger())
      return {};
    return SignednessAttr::get(builder.getContext(), number.isUnsigned
                                                         ? Signedness::Unsigned
                                                         : Signedness::Signed);
  };
  auto type = cast<RankedTensorType>(source.getType());
  return TypecvtOp::create(
      builder, loc,
      RankedTensorType::get(type.getShape(), conversion.result.type,
                            type.getEncoding()),
      source, getSign(conversion.source), getSign(conversion.result),
      conversion.rounding, conversion.overflow);
}

static LogicalResult verifySide(TypecvtOp op, RankedTensorType type,
                                bool hasSign, StringRef keyword) {
  Type element = type.getElementType();
  if (!isCastable(element))
    return op.emitOpError("converts integers of 1 to 64 bits, floats and "
                          "per-tensor or per-axis !quant.uniform, but not ")
           << element;
  if (element.isSignlessInteger() && !hasSign)
    return op.emitOpError("needs '") << keyword << " signed' or '" << keyword
                                     << " unsigned' for " << element;
  if (!element.isSignlessInteger() && hasSign)
    return op.emitOpError("takes '")
           << keyword << "' only for a signless integer, not for " << element;

  auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(element);
  if (!perAxis)
    return success();
  int64_t axis = perAxis.getQuantizedDimension();
  int64_t channels = perAxis.getScales().size();
  if (axis >= type.getRank() ||
      (!type.isDynamicDim(axis) && type.getDimSize(axis) != channels))
    return op.emitOpError("needs an axis ") << axis << " of extent " << channels
                                            << " for the scales of " << element;
  return success();
}

LogicalResult TypecvtOp::verify() {
  RankedTensorType source = getSource().getType(), result = getType();
  if (source.getShape() != result.getShape() ||
      source.getEncoding() != result.getEncoding())
    return emitOpError("must keep the shape and encoding of ") << source;
  if (source.getEncoding() && !isa<LayoutAttr>(source.getEncoding()))
    return emitOpError("cannot convert a tensor encoded as ")
           << source.getEncoding();
  if (failed(verifySide(*this, source, getSourceSign().has_value(), "from")) ||
      failed(verifySide(*this, result, getResultSign().has_value(), "to")))
    return failure();

  NumberType number = getCast(*this).result;
  if (number.isQuantized() && getOverflow() != Overflow::Standard)
    return emitOpError("takes no 'overflow' for a quantized result, which "
                       "always saturates");
  if (number.isFloat() && getOverflow() == Overflow::Poison)
    return emitOpError("takes 'overflow poison' only for an integer result");
  return success();
}

LogicalResult
TypecvtOp::reifyResultShapes(OpBuilder &builder,
                             ReifiedRankedShapedTypeDims &shapes) {
  shapes.push_back(tensor::getMixedSizes(builder, getLoc(), getSource()));
  return success();
}

OpFoldResult TypecvtOp::fold(FoldAdaptor adaptor) {
  if (isPinned(*this))
    return {};
  if (getCast(*this).isIdentity())
    return getSource();
  return foldConstant(*this, adaptor.getSource());
}

LogicalResult TypecvtOp::canonicalize(TypecvtOp op, PatternRewriter &rewriter) {
  return simplifyChain(rewriter, op);
}
