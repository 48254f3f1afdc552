//===- Parameters.cpp - Shifts and zero points given at run time ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Upstream's patterns take such parameters only in some forms, and crash or
// give wrong values on the rest. The forms that they take are not all valid
// TOSA, so no verifier may run between this step and the patterns.

#include "Conversion/Tosa/Steps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stow;

static bool areConstants(MutableArrayRef<OpOperand> operands) {
  return llvm::all_of(operands, [](OpOperand &operand) {
    return matchPattern(operand.get(), m_Constant());
  });
}

/// Gives the scalars the rank of the op's input, so that they broadcast.
static void raiseRank(MutableArrayRef<OpOperand> scalars) {
  Operation *op = scalars.front().getOwner();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  SmallVector<int64_t> ones(
      cast<ShapedType>(op->getOperand(0).getType()).getRank(), 1);
  for (OpOperand &scalar : scalars)
    scalar.set(tosa::ReshapeOp::create(
        b, RankedTensorType::get(ones, getElementTypeOrSelf(scalar.get())),
        scalar.get(), tosa::getTosaConstShape(b, ones)));
}

/// Upstream would extend an unsigned zero point by its sign.
static void widenUnsigned(OpOperand &zeroPoint) {
  Type element = getElementTypeOrSelf(zeroPoint.get());
  if (areConstants(zeroPoint) || !element.isSignlessInteger() ||
      element.getIntOrFloatBitWidth() >= 32)
    return;
  ImplicitLocOpBuilder b(zeroPoint.getOwner()->getLoc(), zeroPoint.getOwner());
  auto wide = RankedTensorType::get({1}, b.getI32Type());
  Value mask = tosa::ConstOp::create(
      b, wide,
      DenseElementsAttr::get(
          wide, APInt::getLowBitsSet(32, element.getIntOrFloatBitWidth())));
  zeroPoint.set(tosa::BitwiseAndOp::create(
      b, wide, tosa::CastOp::create(b, wide, zeroPoint.get()), mask));
}

static void adaptRescale(tosa::RescaleOp op) {
  // The multiplier and the shift must both be constants, or neither.
  MutableArrayRef<OpOperand> scale = op->getOpOperands().slice(1, 2);
  OpBuilder builder(op);
  if (!areConstants(scale))
    for (OpOperand &operand : scale)
      operand.set(tosa::IdentityOp::create(
          builder, op.getLoc(), operand.get().getType(), operand.get()));
  if (op.getInputUnsigned())
    widenUnsigned(op.getInputZpMutable());
  if (op.getOutputUnsigned())
    widenUnsigned(op.getOutputZpMutable());
}

void tosa_lowering::adaptParameters(Operation *op) {
  if (auto rescale = dyn_cast<tosa::RescaleOp>(op))
    return adaptRescale(rescale);
  if (!isa<tosa::MulOp, tosa::NegateOp>(op))
    return;
  MutableArrayRef<OpOperand> scalars =
      op->getOpOperands().take_back(isa<tosa::MulOp>(op) ? 1 : 2);
  if (!areConstants(scalars))
    raiseRank(scalars);
}
