//===- QuantizedSignatures.cpp - Pass stored integers in calls ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/QuantizedSignatures.h"

#include "Dialect/CastRules.h"
#include "Dialect/Quantization.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "stow/Transforms/MemoryPasses.h"

namespace stow {
#define GEN_PASS_DEF_STOREQUANTIZEDSIGNATURES
#include "stow/Transforms/MemoryPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

static Type getStoredTensorType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return type;
  return RankedTensorType::get(tensor.getShape(),
                               getStoredType(tensor.getElementType()),
                               tensor.getEncoding());
}

static void passStored(Operation *op) {
  OpBuilder builder(op);
  for (OpOperand &operand : op->getOpOperands()) {
    Type stored = getStoredTensorType(operand.get().getType());
    if (stored != operand.get().getType())
      operand.set(quant::StorageCastOp::create(builder, op->getLoc(), stored,
                                               operand.get()));
  }
}

static void receiveStored(ValueRange values) {
  for (Value value : values) {
    Type type = value.getType();
    if (getStoredTensorType(type) == type)
      continue;
    OpBuilder builder(value.getContext());
    builder.setInsertionPointAfterValue(value);
    value.setType(getStoredTensorType(type));
    auto scast =
        quant::StorageCastOp::create(builder, value.getLoc(), type, value);
    value.replaceAllUsesExcept(scast, scast);
  }
}

/// Keeps the scales and zero points, which the C header gives to callers.
static void noteQuantization(FunctionOpInterface function) {
  auto getAttr = [](Type type) -> Attribute {
    auto uniform =
        dyn_cast<quant::UniformQuantizedType>(getElementTypeOrSelf(type));
    if (!uniform)
      return {};
    return Quantization{uniform.getScale(), uniform.getZeroPoint()}.getAttr(
        type.getContext());
  };
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (Attribute attr = getAttr(type))
      function.setArgAttr(index, Quantization::attrName, attr);
  for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
    if (Attribute attr = getAttr(type))
      function.setResultAttr(index, Quantization::attrName, attr);
}

static void storeSignature(FunctionOpInterface function) {
  if (function.isPublic())
    noteQuantization(function);
  auto arguments =
      llvm::map_to_vector(function.getArgumentTypes(), getStoredTensorType);
  auto results =
      llvm::map_to_vector(function.getResultTypes(), getStoredTensorType);
  function.setType(function.cloneTypeWith(arguments, results));
  if (function.isExternal())
    return;
  receiveStored(function.getArguments());
  for (Block &block : function.getFunctionBody())
    if (!block.empty() && block.back().hasTrait<OpTrait::ReturnLike>())
      passStored(&block.back());
}

void stow::storeQuantizedSignatures(Operation *root) {
  if (!root->getContext()->getLoadedDialect<quant::QuantDialect>())
    return;
  auto isQuantized = [](Type type) {
    return getStoredTensorType(type) != type;
  };
  root->walk([&](Operation *op) {
    if (auto function = dyn_cast<FunctionOpInterface>(op)) {
      if (llvm::any_of(function.getArgumentTypes(), isQuantized) ||
          llvm::any_of(function.getResultTypes(), isQuantized))
        storeSignature(function);
    } else if (isa<CallOpInterface>(op)) {
      passStored(op);
      receiveStored(op->getResults());
    }
  });
}

namespace {
struct StoreQuantizedSignaturesPass
    : stow::impl::StoreQuantizedSignaturesBase<StoreQuantizedSignaturesPass> {
  void runOnOperation() override { storeQuantizedSignatures(getOperation()); }
};
} // namespace
