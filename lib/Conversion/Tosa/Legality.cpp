//===- Legality.cpp - Which TOSA ops can be lowered -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Tosa/Steps.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stow;

static bool onlyMovesData(Operation *op) {
  return isa<tosa::ConcatOp, tosa::ConstOp, tosa::GatherOp, tosa::IdentityOp,
             tosa::PadOp, tosa::ReshapeOp, tosa::ReverseOp, tosa::ScatterOp,
             tosa::SliceOp, tosa::TileOp, tosa::TransposeOp>(op);
}

static bool isUnsigned(Type element) {
  if (auto quantized = dyn_cast<quant::QuantizedType>(element))
    return !quantized.isSigned();
  return element.isUnsignedInteger();
}

static bool takesUnsigned(Operation *op, Type element) {
  if (isa<tosa::CastOp>(op))
    return element.isInteger() &&
           isa<FloatType>(getElementTypeOrSelf(op->getResult(0)));
  return onlyMovesData(op) || isa<tosa::RescaleOp>(op);
}

static bool isStatic(Value tensor, size_t fromDim = 0) {
  return ShapedType::isStaticShape(
      cast<ShapedType>(tensor.getType()).getShape().drop_front(fromDim));
}

/// These give the reason why the op cannot be lowered, or an empty one.
static StringRef checkTypes(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Type type : types) {
    if (isa<UnrankedTensorType>(type))
      return "the rank of a tensor cannot be inferred";
    Type element = getElementTypeOrSelf(type);
    if (isUnsigned(element) && !takesUnsigned(op, element))
      return "TOSA computes on signless integers; convert unsigned ones with "
             "'tosa.rescale'";
  }
  return {};
}

static StringRef checkOperands(Operation *op) {
  bool isConvolution =
      isa<tosa::Conv2DOp, tosa::Conv3DOp, tosa::DepthwiseConv2DOp,
          tosa::TransposeConv2DOp>(op);
  if ((isConvolution || isa<tosa::MatMulOp, tosa::AvgPool2dOp>(op)) &&
      !llvm::all_of(op->getOperands().take_back(2), [](Value zeroPoint) {
        return matchPattern(zeroPoint, m_Constant());
      }))
    return "its zero points must be constants";
  if (isConvolution &&
      !(isStatic(op->getOperand(1)) && isStatic(op->getOperand(2))))
    return "its weight and bias must have static shapes";
  if (isa<tosa::AvgPool2dOp, tosa::ResizeOp, tosa::TransposeConv2DOp>(op) &&
      !isStatic(op->getOperand(0), /*fromDim=*/1))
    return "only the batch of its input may be dynamic";
  if (auto rescale = dyn_cast<tosa::RescaleOp>(op);
      rescale && rescale.getRoundingMode() == tosa::RoundingMode::INEXACT_ROUND)
    return "INEXACT_ROUND is not supported";
  return {};
}

static StringRef findObstacle(Operation *op) {
  if (isa<tosa::CustomOp>(op))
    return "only its back end knows what it does; replace it before this pass";
  if (op->hasTrait<OpTrait::tosa::TosaShapeOperator>() &&
      !isa<tosa::ConstShapeOp>(op))
    return "shapes must be constants, as in TOSA 1.0";
  StringRef reason = checkTypes(op);
  return reason.empty() ? checkOperands(op) : reason;
}

LogicalResult tosa_lowering::checkLowerable(Operation *op) {
  StringRef reason = findObstacle(op);
  if (reason.empty())
    return success();
  return emitError(op->getLoc(), "cannot lower '")
         << op->getName() << "': " << reason;
}
