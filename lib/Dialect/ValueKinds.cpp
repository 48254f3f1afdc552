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
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "stow/Dialect/Annotations.h"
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

static bool namesHost(Attribute pool) {
  auto name = dyn_cast_if_present<StringAttr>(pool);
  return name && name == stow::annotation::hostPool;
}

static bool takesHost(FunctionOpInterface function, unsigned index) {
  return function && index < function.getNumArguments() &&
         (namesHost(function.getArgAttr(index, stow::annotation::pool)) ||
          namesHost(function.getArgAttr(index, stow::annotation::arena)));
}

static bool returnsHost(FunctionOpInterface function, unsigned index) {
  return function && index < function.getNumResults() &&
         namesHost(function.getResultAttr(index, stow::annotation::pool));
}

static FunctionOpInterface getCallee(CallOpInterface call,
                                     SymbolTableCollection &symbols) {
  return dyn_cast_if_present<FunctionOpInterface>(
      call.resolveCallableInTable(&symbols));
}

SmallVector<stow::AliasedResult>
stow::getAliases(FunctionOpInterface function) {
  SmallVector<AliasedResult> aliases;
  for (unsigned index : llvm::seq(function.getNumArguments()))
    if (auto result =
            function.getArgAttrOfType<IntegerAttr>(index, annotation::alias))
      aliases.push_back({index, unsigned(result.getInt())});
  return aliases;
}

bool stow::isDonated(FunctionOpInterface function, unsigned argument) {
  auto writable =
      function.getArgAttrOfType<BoolAttr>(argument, "bufferization.writable");
  return function.getArgAttr(argument, annotation::donate) &&
         (!writable || writable.getValue());
}

Value stow::getWholeBuffer(Value value) {
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

SmallVector<Operation *> stow::getExits(FunctionOpInterface function) {
  SmallVector<Operation *> exits;
  for (Block &block : function.getFunctionBody())
    if (!block.empty() && block.back().hasTrait<OpTrait::ReturnLike>())
      exits.push_back(&block.back());
  return exits;
}

bool stow::isOnHost(Value buffer, SymbolTableCollection &symbols) {
  buffer = getViewRoot(buffer);
  while (isa_and_present<SlotOp, LaneOp>(buffer.getDefiningOp()))
    buffer = getViewRoot(buffer.getDefiningOp()->getOperand(0));
  if (auto argument = dyn_cast<BlockArgument>(buffer))
    return argument.getOwner()->isEntryBlock() &&
           takesHost(dyn_cast<FunctionOpInterface>(
                         argument.getOwner()->getParentOp()),
                     argument.getArgNumber());

  Operation *op = buffer.getDefiningOp();
  if (auto arena = dyn_cast<ArenaOp>(op))
    return namesHost(arena.getPoolAttr());
  if (auto call = dyn_cast<CallOpInterface>(op))
    return returnsHost(getCallee(call, symbols),
                       cast<OpResult>(buffer).getResultNumber());
  if (auto use = dyn_cast<memref::GetGlobalOp>(op))
    op = symbols.lookupNearestSymbolFrom(op, use.getNameAttr());
  return namesHost(op->getAttr(annotation::pool));
}

bool stow::expectsHost(OpOperand &operand, SymbolTableCollection &symbols) {
  Operation *op = operand.getOwner();
  unsigned index = operand.getOperandNumber();
  if (isa<SwapOpInterface>(op))
    return index == unsigned(isa<SwapOutOp>(op));
  if (auto call = dyn_cast<CallOpInterface>(op))
    return !call.getArgOperands().empty() &&
           takesHost(getCallee(call, symbols),
                     index - call.getArgOperands().getBeginOperandIndex());
  return op->hasTrait<OpTrait::ReturnLike>() &&
         returnsHost(dyn_cast<FunctionOpInterface>(op->getParentOp()), index);
}

template <typename Effect>
static bool mayHaveEffect(Operation *op, Value operand) {
  auto declared = dyn_cast<MemoryEffectOpInterface>(op);
  if (!declared)
    return true;
  SmallVector<MemoryEffects::EffectInstance> effects;
  declared.getEffects<Effect>(effects);
  return llvm::any_of(effects, [&](const auto &effect) {
    return effect.getValue() ? effect.getValue() == operand
                             : !effect.getSymbolRef();
  });
}

bool stow::mayRead(Operation *op, Value operand) {
  return mayHaveEffect<MemoryEffects::Read>(op, operand);
}

bool stow::mayWrite(Operation *op, Value operand) {
  return mayHaveEffect<MemoryEffects::Write>(op, operand);
}
