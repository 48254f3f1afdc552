//===- Ties.cpp - Values that belong where an old one lies ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/Ties.h"

#include "Analysis/Tensors/TensorGraph.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;

static bool isUsedAfter(Value value, Operation *op) {
  Block *block = value.getParentBlock();
  op = block->findAncestorOpInBlock(*op);
  Operation *source = value.getDefiningOp();
  return !op || (source && !source->isBeforeInBlock(op)) ||
         llvm::any_of(value.getUsers(), [&](Operation *user) {
           Operation *outer = block->findAncestorOpInBlock(*user);
           return !readsOnlyShape(user) &&
                  (!outer || op->isBeforeInBlock(outer));
         });
}

/// What another branch yields in place of `yielded`, if it dies in the op.
static Value findPassedTensor(OpOperand &yielded) {
  Operation *exit = yielded.getOwner(), *parent = exit->getParentOp();
  for (Region &region : parent->getRegions()) {
    if (!region.hasOneBlock() || &region == exit->getParentRegion() ||
        region.front().back().getNumOperands() != exit->getNumOperands())
      continue;
    Value passed = region.front().back().getOperand(yielded.getOperandNumber());
    if (!region.isAncestor(passed.getParentRegion()) &&
        !matchPattern(passed, m_Constant()) &&
        !passed.getDefiningOp<tensor::EmptyOp>() &&
        !isUsedAfter(passed, parent))
      return passed;
  }
  return {};
}

/// The load that `store` is paired with, if that may be updated.
static Value findLoad(bufferization::MaterializeInDestinationOp store) {
  bufferization::ToTensorOp last;
  for (Operation *user : store.getDest().getUsers())
    if (auto load = dyn_cast<bufferization::ToTensorOp>(user);
        load && load->hasAttr(annotation::state) &&
        load->getBlock() == store->getBlock() && load->isBeforeInBlock(store) &&
        (!last || last->isBeforeInBlock(load)))
      last = load;
  return last && last.getWritable() ? last : Value();
}

/// The tensor in whose buffer the value of `use` has to end up, or null.
static Value findTarget(OpOperand &use) {
  Operation *user = use.getOwner(), *parent = user->getParentOp();
  if (auto store = dyn_cast<bufferization::MaterializeInDestinationOp>(user))
    return store->hasAttr(annotation::state) ? findLoad(store) : Value();
  if (!user->hasTrait<OpTrait::ReturnLike>())
    return {};

  unsigned index = use.getOperandNumber();
  if (auto function = dyn_cast<FunctionOpInterface>(parent)) {
    for (auto [argument, result] : getAliases(function))
      if (result == index)
        return function.getArgument(argument);
    return {};
  }
  if (isa<LoopLikeOpInterface>(parent)) {
    Block::BlockArgListType carried = user->getBlock()->getArguments();
    return user->getNumOperands() <= carried.size()
               ? carried.take_back(user->getNumOperands())[index]
               : Value();
  }
  if (!isa<RegionBranchOpInterface>(parent) || index >= parent->getNumResults())
    return {};
  if (Value passed = findPassedTensor(use))
    return passed;

  // A branch computes its result where the op's result has to go.
  for (OpOperand &outer : parent->getResult(index).getUses())
    if (Value target = findTarget(outer);
        target && outer.getOwner()->getBlock() == parent->getBlock() &&
        !isUsedAfter(target, parent))
      return target;
  return {};
}

SmallVector<Tie> stow::findTies(Block &block) {
  SmallVector<Tie> ties;
  auto add = [&](OpOperand &use, Value target) {
    if (target && isa<RankedTensorType>(target.getType()) &&
        use.get().getType() == target.getType() && use.get() != target)
      ties.push_back({&use, target});
  };
  for (auto store : block.getOps<bufferization::MaterializeInDestinationOp>())
    add(store.getSourceMutable(), findTarget(store.getSourceMutable()));
  if (block.empty() || !block.back().hasTrait<OpTrait::ReturnLike>())
    return ties;

  // A function may have thousands of results.
  Operation *exit = &block.back();
  if (auto function = dyn_cast<FunctionOpInterface>(block.getParentOp()))
    for (auto [argument, result] : getAliases(function))
      add(exit->getOpOperand(result), function.getArgument(argument));
  else
    for (OpOperand &yielded : exit->getOpOperands())
      if (isa<TensorType>(yielded.get().getType()))
        add(yielded, findTarget(yielded));
  return ties;
}

Operation *stow::findWriter(Tie tie) {
  Operation *writer = nullptr;
  for (Value value = tie.use->get(); value != tie.target;) {
    Operation *op = value.getDefiningOp();
    if (!op || op->getBlock() != tie.use->getOwner()->getBlock() ||
        isa<tensor::EmptyOp>(op))
      break;
    if (isTensorReshape(op)) {
      value = op->getOperand(0);
      continue;
    }
    writer = op;
    OpOperand *destination = getDestination(cast<OpResult>(value));
    if (!destination)
      break;
    value = destination->get();
  }
  return writer;
}

SmallVector<Operation *> stow::findOldReaders(Tie tie) {
  Block *block = tie.use->getOwner()->getBlock();
  SmallVector<Operation *> readers;
  for (SmallVector<Value> views = {tie.target}; !views.empty();)
    for (Operation *user : views.pop_back_val().getUsers())
      if (isTensorView(user))
        views.push_back(user->getResult(0));
      else if (Operation *reader = block->findAncestorOpInBlock(*user);
               reader && !readsOnlyShape(user))
        readers.push_back(reader);
  return readers;
}

Operation *stow::findForcingReader(Tie tie) {
  Operation *writer = findWriter(tie), *last = nullptr;
  for (Operation *reader : findOldReaders(tie))
    if (!last || last->isBeforeInBlock(reader))
      last = reader;
  return last && (!writer || !last->isBeforeInBlock(writer)) ? last : nullptr;
}
