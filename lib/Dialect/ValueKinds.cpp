//===- ValueKinds.cpp - Which values are buffers, views or tokens ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/ValueKinds.h"

#include "mlir/Dialect/Async/IR/AsyncTypes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;

bool stow::isToken(Type type) {
  return isa<async::TokenType, async::ValueType, async::GroupType,
             gpu::AsyncTokenType, TokenType>(type);
}

bool stow::mayHoldBuffer(Type type) {
  if (auto future = dyn_cast<async::ValueType>(type))
    return mayHoldBuffer(future.getValueType());
  if (auto vector = dyn_cast<VectorType>(type))
    type = vector.getElementType();
  return !type.isIntOrIndexOrFloat() && !isa<ComplexType>(type) &&
         !isToken(type);
}

bool stow::mayHoldAddress(Type type) {
  type = getElementTypeOrSelf(type);
  return type.isIndex() ||
         (type.isInteger() && type.getIntOrFloatBitWidth() >= 16);
}

bool stow::readsOnlyShape(Operation *op) {
  return isa<ShapedDimOpInterface, memref::RankOp>(op);
}

std::pair<OpOperand *, Value> stow::getViewedOperand(Operation *op) {
  if (auto transpose = dyn_cast<memref::TransposeOp>(op))
    return {&transpose.getInMutable(), transpose.getResult()};
  if (auto view = dyn_cast<ViewLikeOpInterface>(op))
    for (OpOperand &operand : op->getOpOperands())
      if (operand.get() == view.getViewSource())
        return {&operand, view.getViewDest()};
  return {};
}

Value stow::getViewRoot(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    auto [source, view] = getViewedOperand(op);
    if (view != value)
      break;
    value = source->get();
  }
  return value;
}
