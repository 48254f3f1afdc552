//===- Homes.cpp - Which tensors are slow ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Streaming/Homes.h"

#include "Analysis/Tensors/TensorGraph.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;

static constexpr StringLiteral slowMark = "stow.slow";

bool stow::carriesInPlace(Operation *op) {
  auto loop = dyn_cast<scf::WhileOp>(op);
  return isa<scf::ForOp>(op) ||
         (loop && llvm::equal(loop.getConditionOp().getArgs(),
                              loop.getBeforeArguments()));
}

bool stow::isBranch(Operation *op) {
  return isa<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp>(op);
}

Value stow::getLoopInit(Value carried) {
  auto argument = dyn_cast<BlockArgument>(carried);
  Operation *loop =
      argument ? argument.getOwner()->getParentOp() : carried.getDefiningOp();
  unsigned fromEnd =
      argument
          ? argument.getOwner()->getNumArguments() - argument.getArgNumber()
          : loop->getNumResults() - cast<OpResult>(carried).getResultNumber();
  return carriesInPlace(loop)
             ? loop->getOperand(loop->getNumOperands() - fromEnd)
             : Value();
}

bool Homes::isSlow(Value tensor) {
  while (isa<RankedTensorType>(tensor.getType())) {
    Operation *op = tensor.getDefiningOp();
    if (Value init = getLoopInit(tensor))
      tensor = init;
    else if (places.contains(tensor))
      return true;
    else if (op && isTensorView(op))
      tensor = op->getOperand(0);
    else if (auto load = dyn_cast_if_present<bufferization::ToTensorOp>(op))
      return isOnHost(load.getBuffer(), symbols);
    else if (!op || isa<CallOpInterface>(op))
      return isOnHost(tensor, symbols);
    else if (op->hasTrait<OpTrait::ConstantLike>())
      return hasSlowConstants ||
             op->getAttr(annotation::pool) ==
                 StringAttr::get(op->getContext(), annotation::hostPool);
    else
      return isa<StoreOp>(op) || op->hasAttr(slowMark);
  }
  return false;
}

bool Homes::expectsSlow(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (auto store = dyn_cast<bufferization::MaterializeInDestinationOp>(op))
    return isa<BaseMemRefType>(store.getDest().getType()) &&
           isOnHost(store.getDest(), symbols);
  return getPlace(operand) || expectsHost(operand, symbols);
}

void Homes::createPlace(OpResult result) {
  OpBuilder builder(result.getOwner());
  // Each use of a `tensor.empty` would get a buffer of its own.
  auto place = bufferization::AllocTensorOp::create(
      builder, result.getLoc(), cast<RankedTensorType>(result.getType()),
      ValueRange());
  markSlow(place);
  places[result] = place;
}

Value Homes::getPlace(OpOperand &yielded) {
  auto yield = dyn_cast<scf::YieldOp>(yielded.getOwner());
  if (!yield)
    return {};
  unsigned index = yielded.getOperandNumber();
  if (isBranch(yield->getParentOp()))
    return places.lookup(yield->getParentOp()->getResult(index));
  if (!carriesInPlace(yield->getParentOp()))
    return {};
  Value carried = yield->getBlock()->getArguments().take_back(
      yield.getNumOperands())[index];
  return isSlow(carried) ? carried : Value();
}

void Homes::markSlow(Operation *op) {
  op->setAttr(slowMark, UnitAttr::get(op->getContext()));
}

void Homes::removeMarks(Operation *root) {
  root->walk([](Operation *op) { op->removeAttr(slowMark); });
}

static Value createEmpty(OpBuilder &builder, Value like) {
  return tensor::EmptyOp::create(
      builder, like.getLoc(), like.getType(),
      tensor::createDynamicDimValues(builder, like.getLoc(), like));
}

Value Homes::createSlow(OpBuilder &builder, Value like) {
  Value empty = createEmpty(builder, like);
  markSlow(empty.getDefiningOp());
  return empty;
}

Value Homes::fetch(OpBuilder &builder, Value tensor, Value place) {
  return FetchOp::create(builder, tensor.getLoc(), tensor.getType(), tensor,
                         place ? place : createEmpty(builder, tensor));
}

Value Homes::store(OpBuilder &builder, Value tensor, Value place) {
  return StoreOp::create(builder, tensor.getLoc(), tensor.getType(), tensor,
                         place ? place : createSlow(builder, tensor));
}
