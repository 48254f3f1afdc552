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
using namespace stow::tosa_lowering;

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

static LogicalResult checkTypes(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Type type : types) {
    if (isa<UnrankedTensorType>(type))
      return refuse(op) << "the rank of a tensor cannot be inferred";
    Type element = getElementTypeOrSelf(type);
    if (isUnsigned(element) && !takesUnsigned(op, element))
      return refuse(op) << "TOSA computes on signless integers; convert "
                           "unsigned ones with 'tosa.rescale'";
  }
  return success();
}

static LogicalResult checkOperands(Operation *op) {
  bool isConvolution =
      isa<tosa::Conv2DOp, tosa::Conv3DOp, tosa::DepthwiseConv2DOp,
          tosa::TransposeConv2DOp>(op);
  if ((isConvolution || isa<tosa::MatMulOp, tosa::AvgPool2dOp>(op)) &&
      !llvm::all_of(op->getOperands().take_back(2), [](Value zeroPoint) {
        return matchPattern(zeroPoint, m_Constant());
      }))
    return refuse(op) << "its zero points must be constants";
  if (isConvolution &&
      !(isStatic(op->getOperand(1)) && isStatic(op->getOperand(2))))
    return refuse(op) << "its weight and bias must have static shapes";
  if (isa<tosa::AvgPool2dOp, tosa::ResizeOp, tosa::TransposeConv2DOp>(op) &&
      !isStatic(op->getOperand(0), /*fromDim=*/1))
    return refuse(op) << "only the batch of its input may be dynamic";
  if (auto rescale = dyn_cast<tosa::RescaleOp>(op);
      rescale && rescale.getRoundingMode() == tosa::RoundingMode::INEXACT_ROUND)
    return refuse(op) << "INEXACT_ROUND is not supported";
  return success();
}

InFlightDiagnostic tosa_lowering::refuse(Operation *op) {
  return emitError(op->getLoc(), "cannot lower '") << op->getName() << "': ";
}

LogicalResult tosa_lowering::checkLowerable(Operation *op) {
  if (auto custom = dyn_cast<tosa::CustomOp>(op))
    return refuse(op) << "only its back end knows what it does; replace "
                      << custom.getOperatorNameAttr() << " before this pass";
  if (op->hasTrait<OpTrait::tosa::TosaShapeOperator>() &&
      !isa<tosa::ConstShapeOp>(op))
    return refuse(op) << "shapes must be constants, as in TOSA 1.0";
  return failure(failed(checkTypes(op)) || failed(checkOperands(op)));
}
