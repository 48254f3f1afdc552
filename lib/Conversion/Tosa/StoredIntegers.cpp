//===- StoredIntegers.cpp - TOSA ops on quantized tensors -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A TOSA op takes its scales and zero points as operands, so a quantized type
// tells it nothing but the width of the integers.

#include "Conversion/Tosa/Steps.h"
#include "Dialect/CastRules.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

using namespace mlir;
using namespace stow;

/// Null unless the value is a quantized tensor.
static Type getStoredTensorType(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  if (!tensor || !isa<quant::QuantizedType>(tensor.getElementType()))
    return {};
  return tensor.clone(getStoredType(tensor.getElementType()));
}

void tosa_lowering::useStoredIntegers(Operation *function) {
  SmallVector<Operation *> casts;
  function->walk([&](Operation *op) {
    if (!isTosa(op))
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    for (OpOperand &operand : op->getOpOperands())
      if (Type stored = getStoredTensorType(operand.get()))
        operand.set(
            b.createOrFold<quant::StorageCastOp>(stored, operand.get()));
    b.setInsertionPointAfter(op);
    for (Value result : op->getResults())
      if (Type stored = getStoredTensorType(result)) {
        auto cast = quant::StorageCastOp::create(b, result.getType(), result);
        result.setType(stored);
        result.replaceAllUsesExcept(cast, cast);
        casts.push_back(cast);
      }
  });
  for (Operation *cast : casts)
    if (cast->use_empty())
      cast->erase();
}
